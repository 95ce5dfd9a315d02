"""The demo's mission, from the survey to the leak."""

import pytest

from nosework.rigs.simulated import SimulatedRig
from nosework.run.demo import demo_options
from nosework.run.simulated import run_simulated
from nosework.world.library import load_world
from nosework.world.simulation import Simulation


def run_demo_mission(interpreter, folder):
    decisions = []

    def note_decisions(session):
        received = session.pilots[0].robot.bridge.received
        decisions.extend(values for name, values in received if name == "decision")

    with SimulatedRig(Simulation(load_world("room"), 1), interpreter) as rig:
        run_simulated(rig, demo_options(), folder, note_decisions)
        assert rig.world.arrived
        assert rig.motors == (0, 0)
        return decisions, rig.world.pose


@pytest.mark.needs("lock_step")
def test_the_demo_mission_makes_the_same_decisions_on_both_interpreters(micropython, tmp_path):
    decisions, end = run_demo_mission("cpython", tmp_path / "cpython")
    assert len({decision["action"] for decision in decisions}) > 1
    assert run_demo_mission("micropython", tmp_path / "micropython") == (decisions, end)
