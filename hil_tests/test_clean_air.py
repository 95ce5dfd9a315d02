"""A survey of clean air, through the firmware and sensors that drift, names no leak."""

import pytest

from nosework import read_survey
from nosework.rigs.simulated import SimulatedRig
from nosework.run.options import RunOptions
from nosework.run.simulated import run_simulated
from nosework.world.library import load_world
from nosework.world.simulation import Simulation


@pytest.mark.needs("lock_step")
@pytest.mark.parametrize("slopes", [(8, 8, 8, 8, 8, 8), (9, 2, -3, -6, 1, 0), (0.3,) * 6])
def test_drift_that_calibration_allows_is_no_leak(request, tmp_path, slopes):
    world_file = tmp_path / "clean.yaml"
    world_file.write_text("size: [5, 4]\nleaks: [{x: 1, y: 1, rate: 1.0e-9}]\nbreeze: 0.3\n")
    world = Simulation(load_world(str(world_file)), 1)
    with SimulatedRig(world, request.config.getoption("rig")) as rig:
        for sensor, slope in enumerate(slopes):
            rig.faults.drift_sensor(sensor, slope)
        run_simulated(rig, RunOptions(missions=("survey",), seconds=100), tmp_path / "run")
    found = read_survey(tmp_path / "run").estimate()
    assert found.verdict == "clean", found.reason
