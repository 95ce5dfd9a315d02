"""The real-board rig, in real time, against a served robot whose own motors we can watch."""

import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import pytest

from nosework.board.board_file import firmware_hash
from nosework.bridge import Bridge
from nosework.core.errors import NoseworkError
from nosework.link.uri import open_link
from nosework.rigs import real
from nosework.rigs.real import RealRig, check_board
from nosework.rigs.serving import serve
from nosework.testing.bench import Bench
from nosework.world.library import load_world
from nosework.world.simulation import Simulation


def simulation():
    return Simulation(load_world("diffusion"), start=(0.0, 3.0, 0.0))


@pytest.fixture
def served():
    """Serves a robot on a thread; gives its link, and a set of every output that it drove."""
    done = threading.Event()
    with ExitStack() as stack:

        def start(interpreter, link):
            server, outputs = stack.enter_context(serve(simulation(), interpreter, link)), set()

            def run():
                while not done.is_set():
                    server.step()
                    outputs.update(server.rig.motors + server.rig.fans)

            thread = threading.Thread(target=run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(done.set)
            return stack.enter_context(open_link(server.uri)), outputs

        yield start


@pytest.mark.parametrize("kind", ["serial", "slcan"])
def test_a_board_in_test_mode_drives_the_simulated_robot_and_never_its_own(
    served, micropython, kind
):
    link, own_outputs = served("micropython", kind)
    check_board(link, 1, firmware_hash())
    rig = Bench(RealRig(simulation(), link), [1], 0)
    assert rig.robot.testing
    rig.load("Move")
    rig.do(rig.robot.track())
    rig.until(lambda: rig.world.pose[0] > 0.1, within=10)

    # The board leaves test mode, and the test's host knows no better than to start it again.
    rig.rig.close()
    rig.reboot()
    assert not rig.robot.testing
    rig.robot.survey()
    rig.robot.drive(0.2)
    rig.advance(1)
    assert not rig.robot.armed
    assert own_outputs == {0}


def test_an_arming_that_races_a_reset_is_one_that_only_test_mode_takes(served):
    link, own_outputs = served("cpython", "serial")
    rig = Bench(RealRig(simulation(), link), [1], 0)
    rig.rig.close()
    rig.reboot()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Bridge, "testing", True)
        with pytest.raises(NoseworkError, match="not in test mode"):
            rig.do(rig.robot.survey())
    assert own_outputs == {0}


def test_a_test_that_keeps_its_rig_waiting_gets_no_fault(served):
    rig = Bench(RealRig(simulation(), served("cpython", "serial")[0]), [1], 0)
    time.sleep(2)
    rig.advance(0.5)
    assert "imu" not in rig.faults_seen


def test_other_firmware_and_a_robot_that_is_not_there_are_refused(served, monkeypatch):
    link, _ = served("cpython", "serial")
    with pytest.raises(NoseworkError, match="code under test"):
        check_board(link, 1, firmware_hash() ^ 1)
    monkeypatch.setattr(real, "ANSWER_S", 0.3)
    with pytest.raises(NoseworkError, match="No board answers"):
        check_board(link, 2, firmware_hash())


def test_sim_prints_its_link_takes_odour_from_the_keyboard_and_ends_cleanly():
    command = [sys.executable, "-c", "from nosework.cli import main; main()", "sim"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*command, "--world", "paper"], text=True, **pipes) as sim:
        try:
            with open_link(sim.stdout.readline().strip()) as link:
                check_board(link, 1, firmware_hash())
            sim.stdin.write("Left\n")
            sim.stdin.flush()
            assert any("breathes: left" in line for line in sim.stderr)
        finally:
            sim.terminate()
    assert sim.returncode == 0


@pytest.mark.parametrize("option", ["--link", "--rig", "--world", "--board"])
def test_sim_names_the_choices_for_a_wrong_option(cli, option):
    status, printed = cli("sim", "--world", "paper", option, "wrong")
    assert status == 1
    assert "wrong" in printed
    assert any(choice in printed for choice in ("slcan", "micropython", "plume", "pico2"))
