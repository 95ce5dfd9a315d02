import time
from threading import Semaphore

import numpy as np

from nosework.rigs.simulated import SimulatedRig
from nosework.run import live_map
from nosework.run.live_map import LogMapper
from nosework.run.options import RunOptions
from nosework.run.simulated import run_simulated
from nosework.world.library import load_world
from nosework.world.simulation import Simulation


def first(maps, wanted):
    deadline = time.monotonic() + 120
    while not ((gas_map := next(maps)) and wanted(gas_map)):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return gas_map


def test_readings_show_while_the_solver_is_busy_and_none_is_lost(tmp_path, monkeypatch):
    turns, solve, shown, followers = Semaphore(1), live_map._solve, [], []
    monkeypatch.setattr(
        live_map, "_solve", lambda *given: turns.acquire(True, 60) and solve(*given)
    )

    def watch(session):
        session.log.flush()
        if followers:
            shown.extend(filter(None, [next(followers[0])]))
        elif rig.now > 5:
            followers.append(LogMapper(tmp_path).follow())
            shown.append(first(followers[0], bool))

    with SimulatedRig(Simulation(load_world("room"), 1)) as rig:
        options = RunOptions(missions=("survey",), seconds=15, method="g-gmrf")
        run_simulated(rig, options, tmp_path, watch)
    np.testing.assert_equal(shown[-1].gas_var, shown[0].gas_var)
    assert shown[-1].samples_used > shown[0].samples_used + 50
    assert shown[-1].known.sum() > shown[0].known.sum()

    turns.release(100)
    whole = LogMapper(tmp_path).update()
    last = first(followers[0], lambda found: np.allclose(found.gas, whole.gas, equal_nan=True))
    assert last.samples_used == whole.samples_used
    followers[0].close()
