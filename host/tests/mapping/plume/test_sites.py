"""From a table top to a kilometre, with fixed sensors, and at several heights."""

import math

import numpy as np
import pytest

from nosework import LiveMap, Plan, Samples, estimate
from nosework.mapping.history import MOST_READINGS, History
from nosework.mapping.methods import METHODS


def test_fixed_sensors_locate_a_leak_and_weigh_it(network, holds):
    found = estimate(network())
    (leak,) = found.leaks
    assert found.verdict == "located"
    assert holds(found, (15, -10))
    assert math.dist((leak.x, leak.y), (15, -10)) < 5
    assert leak.z == 2
    assert leak.rate == pytest.approx(800, rel=0.4)
    grams = 800e-6 * 667 * 3600  # methane weighs 667 g/m³
    assert leak.grams_per_hour_90[0] < grams < leak.grams_per_hour_90[1] < 8 * grams


def test_sensors_need_no_numbers_if_they_never_move(network, changed):
    named, unnamed = estimate(network()), estimate(changed(network(), sensor=0))
    np.testing.assert_allclose(unnamed.sources, named.sources, 1e-3)


def test_a_background_that_rises_at_night_moves_no_leak(network, changed):
    samples = network()
    night = 3 * np.exp(-(((samples.t - 9000) / 2500) ** 2))
    leak = estimate(changed(samples, gas=samples.gas + night)).leaks[0]
    assert math.dist((leak.x, leak.y), (15, -10)) < 5
    assert leak.rate == pytest.approx(800, rel=0.4)


def test_gas_that_pools_in_a_calm_moves_no_leak(network, changed):
    samples = network()
    calm = (samples.t // 60) % 10 == 0
    gas = samples.gas + 40 * calm * (samples.sensor == 3)
    u, v = (np.where(calm, 0.03, 1) * each for each in (samples.wind_u, samples.wind_v))
    leak = estimate(changed(samples, gas=gas, wind_u=u, wind_v=v)).leaks[0]
    assert math.dist((leak.x, leak.y), (15, -10)) < 8


def test_between_walls_each_direction_of_the_wind_has_its_own_field(network, holds):
    occupancy = np.zeros((70, 70))
    occupancy[50:55, 18:24] = 1
    found = estimate(network(), Plan(occupancy, cell=2, origin_x=-70, origin_y=-70))
    assert holds(found, (15, -10))
    assert math.dist(found.sources[0, :2], (15, -10)) < 12


def test_a_wind_that_reverses_between_walls_is_two_winds(trap):
    samples, leak = trap("reverse", 901)
    fenced = np.pad(np.zeros((56, 80)), [(1, 1), (0, 0)], constant_values=1)
    found = estimate(samples, Plan(fenced, cell=0.1, origin_x=-1, origin_y=-0.9))
    assert math.dist(found.sources[0, :2], leak) < 0.6
    assert np.nanmedian(found.wind_u_var) > 0.3**2


def test_the_wind_holds_its_speed_between_distant_sensors(network, changed):
    found = estimate(changed(network(), wind_u=6.5, wind_v=0))
    assert np.abs(found.wind_u - 6.5).max() < 0.2


def test_the_rate_does_not_follow_the_cell(network):
    rates = [estimate(network(), cell=cell).leaks[0].rate for cell in (1, 2.5)]
    assert rates[0] == pytest.approx(rates[1], rel=0.1)


@pytest.mark.parametrize("zoom", [0.08, 170])
def test_a_site_of_any_size_gives_the_same_answer(trap, changed, zoom):
    samples, _ = trap("steady", 901)
    scaled = {name: zoom * getattr(samples, name) for name in ("x", "y", "wind_u", "wind_v")}
    found = estimate(changed(samples, **scaled))
    assert found.verdict == "located"
    assert math.dist(found.sources[0, :2] / zoom, estimate(samples).sources[0, :2]) < 0.25
    assert 3000 < found.free.size < 50_000


def test_a_plan_of_a_kilometre_is_not_refused():
    occupancy = np.pad(np.zeros((1000, 4000), np.float32), 1, constant_values=1)
    found = estimate(Samples(x=500, y=100, gas=1), Plan(occupancy, cell=0.25), "g-gmrf")
    assert found.cell == 0.8


def mast(trap, changed):
    """A plume at 1.5 m, and clean air at 0.3 and 0.9 m."""
    (high, leak), low = trap("steady", 901), trap("white")[0]
    layers = [changed(high, gas=low.gas - 420, z=z) for z in (0.3, 0.9)] + [changed(high, z=1.5)]
    return Samples.join(layers, same_clock=True), leak


@pytest.mark.parametrize("method", METHODS)
def test_heights_are_not_merged(trap, changed, method):
    samples, _ = mast(trap, changed)
    low, high = (estimate(samples, method=method, height=height) for height in (None, 1.4))
    assert (low.height, high.height, high.heights.tolist()) == (0.3, 1.5, [0.3, 0.9, 1.5])
    assert low.gas.max() < 0.2 * high.gas.max()


def test_the_leak_gets_its_height_whichever_layer_is_drawn(trap, changed):
    samples, leak = mast(trap, changed)
    fenced = np.pad(np.zeros((56, 80)), [(1, 1), (0, 0)], constant_values=1)
    (found,) = estimate(samples, Plan(fenced, cell=0.1, origin_x=-1, origin_y=-0.9)).leaks
    assert found.z == 1.5
    assert math.dist((found.x, found.y), leak) < 0.5


def test_a_long_run_is_thinned_to_the_same_readings_in_any_order(trap, changed):
    samples, leak = trap("steady", 901)
    laps = [changed(samples, t=samples.t + 200 * lap) for lap in range(250)]
    whole = Samples.join(laps, same_clock=True)
    live, at_once = (
        LiveMap(Plan(np.zeros((60, 80)), cell=0.1, origin_x=-1, origin_y=-1)),
        History(0.1),
    )
    for lap in laps[::-1]:
        live.add(lap)
    at_once.add(whole)
    ours, theirs = (history.read(live._area)[0] for history in (live._history, at_once))
    assert len(ours) <= MOST_READINGS < len(whole)
    np.testing.assert_allclose(np.sort(ours.value), np.sort(theirs.value), atol=1e-9)
    assert math.dist(live.update().sources[0, :2], leak) < 0.5


def test_a_jet_keeps_going_where_nobody_has_read():
    """Without momentum it would fan out as soon as it was through the door."""
    occupancy = np.pad(np.zeros((58, 78)), 1, constant_values=1)
    occupancy[26:34, 0] = occupancy[1:-1, -1] = 0
    x, y = (axis.ravel() for axis in np.mgrid[0.2:1.1:0.4, 0.3:5.8:0.1])
    jet = np.exp(-(((y - 3) / 0.4) ** 4))
    found = estimate(Samples(x=x, y=y, gas=0, wind_u=jet, wind_v=0), Plan(occupancy, cell=0.1))
    assert found.wind_u[30, 30] > 0.38


def test_gas_that_blows_in_at_a_door_comes_from_beyond_it():
    occupancy = np.pad(np.zeros((20, 60)), [(1, 1), (0, 0)], constant_values=1)
    x, y = (axis.ravel() for axis in np.mgrid[0.3:6:0.8, 0.2:2.05:0.1])
    gas = (1 + 0.05 * np.random.default_rng(0).normal(size=len(x))) * np.exp(-x / 3)
    found = estimate(Samples(x=x, y=y, gas=gas, wind_u=0.5, wind_v=0), Plan(occupancy, cell=0.1))
    assert found.verdict == "gas"
    assert "beyond the west edge" in found.reason


def test_a_weather_stations_own_recording_serves_the_same_times(trap, changed):
    samples, _ = trap("reverse", 901)
    apart = [changed(samples, wind_u=np.nan, wind_v=np.nan), changed(samples, gas=np.nan)]
    fenced = np.pad(np.zeros((56, 80)), [(1, 1), (0, 0)], constant_values=1)
    for plan in (None, Plan(fenced, cell=0.1, origin_x=-1, origin_y=-0.9)):
        joint, separate = (estimate(each, plan) for each in (samples, Samples.join(apart)))
        np.testing.assert_allclose(separate.sources, joint.sources, 1e-3)


def test_a_plume_that_fills_every_height_is_one_leak(trap, changed):
    samples, _ = trap("steady", 901)
    layers = Samples.join([changed(samples, z=z) for z in (0.3, 0.9, 1.5)], same_clock=True)
    fenced = np.pad(np.zeros((56, 80)), [(1, 1), (0, 0)], constant_values=1)
    assert len(estimate(layers, Plan(fenced, cell=0.1, origin_x=-1, origin_y=-0.9)).leaks) == 1


def test_a_speck_on_the_plan_does_not_make_it_a_building(network):
    occupancy, rates = np.zeros((70, 70)), []
    for speck in (0, 1):
        occupancy[0, 0] = speck
        plan = Plan(occupancy, cell=2, origin_x=-70, origin_y=-70)
        rates.append(estimate(network(), plan).leaks[0].rate)
    assert rates[1] == pytest.approx(rates[0], rel=0.02)
