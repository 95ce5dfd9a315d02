import pytest

from nosework.rigs.simulated import SimulatedRig
from nosework.run.demo import run_demo
from nosework.world.library import load_world
from nosework.world.simulation import Simulation


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    run_demo(folder, 2, say=print)
    return folder


@pytest.fixture
def room():
    """A robot at 7, 2.2, facing west along a clear line."""
    with SimulatedRig(Simulation(load_world("room"))) as rig:
        yield rig
