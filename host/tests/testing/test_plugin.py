"""The plugin, as it serves a user's own tests in a folder of their own."""

import json
import subprocess
import sys

import pytest
from PIL import Image

from nosework import NoseworkError
from nosework.formats.run_log import read_run

USERS_TESTS = """
import pytest

@pytest.fixture
def rig(make_rig):
    return make_rig("diffusion")

def test_drives(rig):
    rig.drive(0.2)
    assert "encoders" not in rig.robot.has

def test_leaves_a_fault(rig):
    rig.do(rig.robot.survey())
    rig.robot.drive(0.2)
    rig.advance(2)
    rig.faults.silence_imu()
    rig.advance(1)

@pytest.mark.needs("micropython")
def test_needs_more(rig):
    raise AssertionError
"""


def run_pytest(folder, *options):
    (folder / "test_mine.py").write_text(USERS_TESTS)
    command = [sys.executable, "-m", "pytest", "-rsf", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_an_unexpected_fault_fails_and_leaves_evidence_and_a_need_skips(tmp_path, cli):
    printed = run_pytest(tmp_path, "--rig-seed", "7", "--board", "pico2").stdout
    assert "1 failed, 1 passed, 1 skipped" in printed
    assert "The robot reported ['imu']" in printed
    assert "needs a rig with MicroPython's own heap" in printed
    kept = tmp_path / "hil-failures" / "test_mine-test_leaves_a_fault"
    assert json.loads((kept / "test.json").read_text())["seed"] == 7
    assert len(read_run(kept).samples) > 20
    assert cli("replay", kept, "--out", tmp_path / "page.html")[0] == 0
    assert cli("map", kept, "--out", tmp_path / "map")[0] == 0
    with Image.open(kept / "path.png") as picture:
        assert len(picture.getcolors(2**24)) > 10


def test_a_link_with_no_board_fails_and_does_not_skip(tmp_path):
    result = run_pytest(tmp_path, "--rig", f"serial://{tmp_path}/missing")
    assert result.returncode == 1
    assert "no such port" in result.stdout + result.stderr


def test_a_heading_in_degrees_is_not_taken_for_radians(make_rig):
    with pytest.raises(NoseworkError, match=r"math.radians\(90\)"):
        make_rig(start=(4, 2, 90))
