"""`nosework run` in real time, against a robot at the far end of a pseudo-terminal."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import numpy as np
import pytest

from nosework.formats.run_log import read_run
from nosework.link.wire.frames import SerialDecoder, to_serial
from nosework.rigs.realtime import RealTimeLink
from nosework.run.children import Child

pty = pytest.importorskip("pty")
tty = pytest.importorskip("tty")

NOSEWORK = [sys.executable, "-c", "from nosework.cli import main; main()"]


class Bench:
    def __init__(self, rig, stack):
        self.rig, self._link, self._stack = rig, RealTimeLink(rig), stack
        self._decoder = SerialDecoder()
        self._wire, self.port = self.terminal()

    def terminal(self):
        ours, theirs = pty.openpty()
        tty.setraw(theirs)
        os.set_blocking(ours, False)
        for descriptor in (ours, theirs):
            self._stack.callback(os.close, descriptor)
        return ours, os.ttyname(theirs)

    def run(self, *arguments, stdin=subprocess.DEVNULL):
        command = [*NOSEWORK, "run", self.port, "--no-page", *map(str, arguments)]
        self.process = subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, text=True)
        self._stack.enter_context(self.process)
        self._stack.callback(self.process.kill)

    def until(self, condition, each_pass=lambda: None):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            with suppress(BlockingIOError):
                os.write(self._wire, b"".join(map(to_serial, self._link.receive())))
            with suppress(BlockingIOError):
                self._link.send(self._decoder.feed(os.read(self._wire, 4096)))
            each_pass()
            time.sleep(0.01)

    def until_moved(self, metres, **more):
        self.until(lambda: self.rig.world.pose[0] < 7 - metres, **more)


@pytest.fixture
def bench(room):
    with ExitStack() as stack:
        yield Bench(room, stack)


FAR = ("--mission", "survey", "--waypoints", "50,0")


def test_a_killed_run_stops_the_robot_and_leaves_its_log(bench, tmp_path):
    bench.run(*FAR, "--out", tmp_path)
    bench.until_moved(0.3)
    bench.process.kill()
    killed, lease_over = time.time(), bench.rig.now + 0.6
    bench.until(lambda: bench.rig.now > lease_over)
    assert bench.rig.motors == (0, 0)
    assert read_run(tmp_path).end > killed - 1
    bench.process.communicate(timeout=60)  # its output closes only once the children have gone


def test_keys_drive_with_the_users_own_instruments_until_ctrl_c(bench, tmp_path):
    (keys, keyboard), (wind, anemometer), (poses, localisation) = (
        bench.terminal() for _ in range(3)
    )

    def type_and_measure():
        os.write(keys, b"\x1b[A")
        os.write(wind, b"Q,090,001.00,M,00,\r\n")
        os.write(poses, "{} {} {}\n".format(*bench.rig.world.pose).encode())

    def attend():
        with suppress(BlockingIOError):
            type_and_measure()

    with open(keyboard) as stdin:  # noqa: PTH123
        options = ("--anemometer", anemometer, "--pose", localisation)
        bench.run("--mission", "keys", *options, "--out", tmp_path, stdin=stdin)
    bench.until_moved(0.4, each_pass=attend)
    bench.process.send_signal(signal.SIGINT)
    bench.until(lambda: bench.process.poll() is not None)
    assert bench.process.returncode == 0 and bench.rig.motors == (0, 0)
    run = read_run(tmp_path)
    assert run.paths()["survey"][-1] == pytest.approx(bench.rig.world.pose[:2], abs=0.15)
    assert np.nanmedian(run.samples.wind_v) == pytest.approx(-1, abs=0.1)  # from the north
    assert {"map.png", "map.npz", "summary.json"} <= {path.name for path in tmp_path.iterdir()}


def test_a_child_that_dies_is_started_again_a_few_times():
    child, notes = Child("mapper", sys.exit), []
    deadline = time.monotonic() + 120
    while len(notes) < 4 and time.monotonic() < deadline:
        notes += [message.text for message in child.messages()]
        time.sleep(0.01)
    child.end()
    assert ["starting again" in note for note in notes] == [True, True, True, False]
