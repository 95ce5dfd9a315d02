"""pytest's options, marker and fixtures for rigs.

pytest loads this wherever nosework is installed, so it imports the rest only when a rig is used.
"""

from __future__ import annotations

import os
import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from nosework.link.base import Link
    from nosework.testing.bench import Bench
    from nosework.testing.factory import RigFactory

# What a test may need, the rigs that have it, and what the others lack.
NEEDS = {
    "lock_step": (("cpython", "micropython"), "exact time and a board that it can tamper with"),
    "micropython": (("micropython",), "MicroPython's own heap and littlefs"),
    "real_board": (("real",), "a board in test mode"),
}
SIMULATED = ("cpython", "micropython")
FAILURES = "hil-failures"


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("nosework", "testing a nosework robot").addoption
    add("--rig", default="cpython", help="cpython (the default), micropython, or a board's LINK.")
    add("--rig-seed", type=int, default=0, help="Seeds the world, its noise and its faults.")
    add("--board", help="A built-in board or a board file, to simulate or to flash.")
    add("--flash", metavar="PORT", help="With a LINK: first flash the code under test here.")
    add("--robot", type=int, default=1, help="With a LINK: the robot's number.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"needs(what): skip on rigs that lack {', '.join(NEEDS)}")
    rig = config.option.rig
    if rig not in SIMULATED and not re.search(r"[:/]|^COM\d", rig):
        raise pytest.UsageError(f"--rig {rig}: give cpython, micropython or a LINK.")
    if config.option.flash and rig in SIMULATED:
        raise pytest.UsageError("--flash is for a real board. Name its link with --rig LINK.")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    kind = config.option.rig if config.option.rig in SIMULATED else "real"
    for item in items:
        for need in (need for mark in item.iter_markers("needs") for need in mark.args):
            if need not in NEEDS:
                raise pytest.UsageError(f"{item.nodeid}: needs() takes {', '.join(NEEDS)}.")
            rigs, what = NEEDS[need]
            if kind not in rigs:
                item.add_marker(pytest.mark.skip(reason=f"needs a rig with {what}"))


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> Generator[None, object, object]:
    """Fail a test that leaves an unexpected fault, and keep the evidence of any that fails."""
    factory: RigFactory | None = pyfuncitem.funcargs.get("make_rig")  # type: ignore[assignment]
    try:
        result = yield
        for bench in factory.benches if factory else ():
            if unexpected := sorted(bench.faults_seen - bench.faults_expected):
                pytest.fail(f"The robot reported {unexpected}. See expect_faults.", pytrace=False)
        return result
    except (Exception, pytest.fail.Exception) as error:
        if factory and factory.benches:
            _keep_evidence(pyfuncitem, factory.benches[-1], str(error))
        raise


def _keep_evidence(item: pytest.Item, bench: Bench, error: str) -> None:
    from nosework.testing.evidence import keep

    name = re.sub(r"[^\w.-]+", "_", f"{item.path.stem}-{item.name}")[:120]
    folder = item.config.rootpath / FAILURES / name
    keep(bench, folder, item.nodeid, item.config.option.rig, error)
    text = f"Seed {bench.seed}. The log and a picture of the path are in {folder}"
    item.add_report_section("call", "rig", text)


@pytest.fixture(scope="session")
def micropython(pytestconfig: pytest.Config) -> str:
    """The path of MicroPython's unix port. Its absence is a skip, but in CI a failure."""
    from nosework.core.errors import NoseworkError
    from nosework.rigs.interpreter import require_micropython

    try:
        return require_micropython()
    except NoseworkError as error:
        reason = str(error)
    if os.environ.get("CI") or pytestconfig.option.rig == "micropython":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def board_link(pytestconfig: pytest.Config) -> Iterator[Link | None]:
    """The link to a real board that runs the code under test, or None on a simulated rig."""
    options = pytestconfig.option
    if options.rig in SIMULATED:
        yield None
        return

    from nosework.board.board_file import firmware_hash
    from nosework.board.flashing.flash import flash
    from nosework.core.errors import NoseworkError
    from nosework.link.uri import open_link
    from nosework.rigs.real import check_board

    with ExitStack() as stack:
        try:
            if options.flash:
                flash(options.flash, options.board)
            link = stack.enter_context(open_link(options.rig))
            check_board(link, options.robot, firmware_hash())
        except NoseworkError as error:
            pytest.exit(str(error), pytest.ExitCode.TESTS_FAILED)
        yield link


@pytest.fixture
def make_rig(request: pytest.FixtureRequest, board_link: Link | None) -> Iterator[RigFactory]:
    """Makes rigs: `make_rig("plume", start=(x, y, radians), transport="serial")`."""
    from nosework.testing.factory import RigFactory

    if request.config.option.rig == "micropython":
        request.getfixturevalue("micropython")
    with ExitStack() as stack:
        yield RigFactory(request.config, board_link, stack)


@pytest.fixture
def rig(make_rig: RigFactory) -> Bench:
    """A robot that has just been reset, warm and calibrated, in the world `room`."""
    return make_rig()
