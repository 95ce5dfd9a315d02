import pickle
from dataclasses import replace

import numpy as np
import pytest

from nosework import LiveMap, NoseworkError, Plan, Samples, estimate
from nosework.mapping.methods import METHODS

GW = "gw-gmrf"


@pytest.mark.parametrize("method", METHODS)
def test_every_update_is_the_map_of_its_samples(room, survey, method, difference):
    live = LiveMap(room, method)
    for end in range(40, 401, 40):
        live.add(survey[end - 40 : end])
        found, at_once = live.update(), estimate(survey[:end], room, method)
        assert difference(found.gas, at_once.gas) < 0.01
        assert difference(found.gas_var**0.5, at_once.gas_var**0.5) < 0.01
        assert found.samples_used == end


def test_late_samples_are_aged_like_the_rest(room, survey, difference):
    live = LiveMap(room, GW)
    for part in np.array_split(np.random.default_rng(0).permutation(400), 7):
        live.add(survey[part])
    assert difference(live.update().gas_var, estimate(survey, room, GW).gas_var) < 1e-6


def test_a_long_run_takes_no_more_memory_than_a_short_one(room, survey, plume):
    live, sizes = LiveMap(room, GW), []
    for lap in range(30):
        live.add(plume(survey.x, survey.y, t=survey.t + 1000 * lap))
        live.set_plan(room)
        sizes.append(len(pickle.dumps(live._ledger)))
    assert sizes[-1] < sizes[0] + 100


def test_a_door_that_closes_and_opens(room, survey, difference):
    occupancy = room.occupancy.copy()
    occupancy[:, 26] = 1
    live = LiveMap(room, GW)
    live.add(survey)
    before = live.update()
    live.set_plan(Plan(occupancy, cell=0.1))
    assert before.gas[15, 30] > 0.3
    assert live.update().gas[15, 30] == 0
    live.set_plan(room)
    assert difference(live.update().gas, before.gas) < 1e-6


def test_a_plan_that_grows_takes_in_samples_that_were_off_it(room, survey, difference):
    live = LiveMap(Plan(room.occupancy[:, 8:], cell=0.1, origin_x=0.8), GW)
    live.add(survey)
    assert live.update().samples_skipped > 0
    live.set_plan(room)
    assert live.update().samples_skipped == 0
    assert difference(live.update().gas, estimate(survey, room, GW).gas) < 0.05
    with pytest.raises(NoseworkError, match="cannot turn"):
        live.set_plan(replace(room, origin_yaw=1))


@pytest.mark.parametrize("method", METHODS)
def test_before_any_sample_nothing_is_known(room, survey, method):
    live = LiveMap(room, method)
    live.add(survey[:0])
    assert not live.update().known.any()


def test_an_interrupted_update_loses_nothing(room, survey, difference):
    interruptions = [KeyboardInterrupt]

    def progress(doing):
        if interruptions:
            raise interruptions.pop()

    live = LiveMap(room, GW, progress=progress)
    live.add(survey)
    with pytest.raises(KeyboardInterrupt):
        live.update()
    assert difference(live.update().gas, estimate(survey, room, GW).gas) < 1e-6


def test_two_units_do_not_mix(room):
    live = LiveMap(room)
    live.add(Samples(x=1, y=1, gas=1, unit="ppm"))
    with pytest.raises(NoseworkError, match="ppb and ppm"):
        live.add(Samples(x=1, y=1, gas=1, unit="ppb"))


def test_it_leaves_a_valley_that_early_samples_chose(public_data, difference):
    scene = public_data / "scenes" / "wind_tunnel"
    plan, samples = Plan.read(scene / "plan.yaml"), Samples.read(scene / "surveys/transects.csv")
    live = LiveMap(plan, GW)
    for at in range(0, len(samples), 2):
        live.add(samples[at : at + 2])
        found = live.update()
    assert difference(found.gas, estimate(samples, plan, GW).gas) < 0.01
