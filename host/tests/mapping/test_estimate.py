import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nosework import GasMap, LiveMap, NoseworkError, Plan, Samples, estimate
from nosework.core.samples import COLUMNS
from nosework.mapping import gauss_newton
from nosework.mapping.methods import METHODS

GW = "gw-gmrf"


def changed(samples, **columns):
    return Samples(**{name: getattr(samples, name) for name in COLUMNS} | columns)


def gas_at(gas_map, x, y):
    return gas_map.values_at(np.array([x]), np.array([y]))[0, 0]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("unit", [1e-9, 700])
def test_any_unit_of_gas_gives_the_same_map(room, survey, method, unit):
    plain = estimate(survey, room, method)
    scaled = estimate(changed(survey, gas=survey.gas * unit), room, method)
    np.testing.assert_allclose(scaled.gas / unit, plain.gas, atol=1e-6)
    np.testing.assert_allclose(scaled.gas_var / unit**2, plain.gas_var, 1e-5)
    assert (scaled.known == plain.known).all()


def test_a_search_that_does_not_settle_says_so(room, survey, monkeypatch):
    monkeypatch.setattr(gauss_newton, "MOST_FACTORS", 1)
    with pytest.raises(NoseworkError, match="did not settle"):
        estimate(survey, room, GW)


def test_absurd_wind_is_refused(room, survey):
    with pytest.raises(NoseworkError, match="m/s"):
        estimate(changed(survey, wind_u=1e200), room, GW)


@pytest.mark.parametrize("epoch", [0, 1.8e9, -5e4])
@pytest.mark.parametrize("age", [1, 600, 86_400])
def test_the_newest_reading_wins_by_the_papers_weights(room, epoch, age):
    samples = Samples(x=[1, 1], y=1, gas=[0, 1], t=[epoch + age, epoch])
    old = 0.1**2 / (0.1**2 + 0.012**2 * age)
    assert gas_at(estimate(samples, room, GW), 1, 1) == pytest.approx(old / (1 + old), 1e-3)
    assert gas_at(estimate(samples, room, GW, ageing=False), 1, 1) == pytest.approx(0.5, 1e-3)


def test_each_recording_is_aged_from_its_own_end(room):
    days = [Samples(x=1, y=1, gas=gas, t=t) for gas, t in ((1, 0), (0, 86_400))]
    assert gas_at(estimate(Samples.join(days), room, GW), 1, 1) == pytest.approx(0.5, 1e-3)
    assert gas_at(estimate(Samples.join(days, same_clock=True), room, GW), 1, 1) < 0.01


def test_robots_and_a_fixed_sensor_share_a_map(room, survey):
    fixed = Samples(x=3.5, y=0.5, gas=0.9, t=np.arange(50))
    found = estimate(Samples.join([survey[:200], survey[200:], fixed]), room, GW)
    assert found.samples_used == 450
    assert gas_at(found, 3.5, 0.5) == pytest.approx(0.9, 0.01)


def test_a_gap_costs_only_its_own_value(room, survey, difference):
    gas, wind, x = survey.gas.copy(), survey.wind_u.copy(), survey.x.copy()
    gas[10], wind[20:22], x[30] = np.nan, np.inf, np.nan
    found = estimate(changed(survey, gas=gas, wind_u=wind, x=x), room, GW)
    assert (found.samples_used, found.samples_skipped, found.values_skipped) == (399, 1, 3)
    assert np.isfinite(found.gas[found.free]).all()
    assert difference(found.gas, estimate(survey, room, GW).gas) < 0.01


def test_gas_and_wind_in_rows_of_their_own_have_no_gaps(room, survey):
    across = survey.wind_v.copy()
    across[:2] = np.nan
    gas, wind = changed(survey, wind_u=np.nan, wind_v=np.nan), changed(survey, gas=np.nan)
    assert estimate(Samples.join([gas, wind]), room, "g-gmrf").values_skipped == 0
    both = Samples.join([gas, changed(wind, wind_v=across)])
    assert estimate(both, room, "g-gmrf").values_skipped == 2


def test_a_negative_reading_is_used(room):
    found = estimate(Samples(x=[1, 1], y=1, gas=[-0.01, 0.03]), room, GW)
    assert gas_at(found, 1, 1) == pytest.approx(0.01, 1e-3)


def test_without_wind_it_is_the_map_of_gas_alone(room, survey):
    still = changed(survey, wind_u=np.nan, wind_v=np.nan)
    joint, alone = estimate(still, room, GW), estimate(still, room, "g-gmrf")
    np.testing.assert_allclose([joint.gas, joint.gas_var], [alone.gas, alone.gas_var], 1e-6)
    assert joint.values_skipped == 0


@pytest.mark.parametrize("method", METHODS)
def test_clean_air_maps_as_zero(room, survey, method):
    assert np.nanmax(estimate(changed(survey, gas=0), room, method).gas) == 0


def test_a_pose_in_a_wall_is_snapped_and_one_far_off_is_counted(room):
    found = estimate(Samples(x=[1, 1, 1, 1e30], y=[0.05, -0.15, -0.25, 1], gas=1), room, GW)
    assert (found.samples_used, found.samples_skipped) == (2, 2)
    assert found.known[1, 10]


@pytest.mark.parametrize("cell", [0.1, 0.25, 0.5])
@pytest.mark.parametrize("wall", range(100, 125, 3))
def test_gas_stays_on_its_own_side_of_a_thin_wall(cell, wall):
    occupancy = np.zeros((50, 200))
    occupancy[:, wall] = 1
    beside = Samples(x=[(wall + 1.5) * 0.02, 0.2], y=0.5, gas=[1, 0])
    found = estimate(beside, Plan(occupancy, cell=0.02), GW, cell=cell)
    assert found.samples_used == 2
    assert gas_at(found, 1.2, 0.5) == 0
    assert gas_at(found, 3.9, 0.5) == pytest.approx(1, 0.01)


def test_poses_off_the_plan_are_named_with_both_extents(room, survey):
    with pytest.raises(NoseworkError, match=r"disagree.* x 0.1 to 4.0 m.* x 100.3 to 102.3 m"):
        estimate(changed(survey, x=survey.x + 100), room, GW)


@given(st.integers(1, 60), st.sampled_from([1, 2, 5, 10, 30]), st.sampled_from([3, 10, 12, 30]))
def test_every_size_and_cell_gives_the_right_grid(pixels, pixel_cm, cell_cm):
    occupancy = np.zeros((pixels, 1))
    occupancy[-1] = 1
    plan = Plan(occupancy, cell=pixel_cm / 100).at_cell(cell_cm / 100)
    assert len(plan.free) == -(-pixels * pixel_cm // cell_cm)
    assert plan.wall.any()


@pytest.mark.parametrize("cell", [0.05, 0.2])
def test_the_map_hardly_changes_with_the_cell(plume, difference, cell):
    occupancy = np.zeros((30, 40))
    occupancy[:2] = occupancy[-2:] = occupancy[:8, 20:24] = 1
    way = np.linspace(0, 1, 2000)
    samples = plume(0.3 + 3.4 * way, 1.8 + 0.9 * np.sin(16 * way))
    plan = Plan(occupancy, cell=0.1)
    points = np.random.default_rng(0).uniform((0, 0), (4, 3), (5000, 2)).T
    usual, other = (estimate(samples, plan, GW, cell=c).values_at(*points) for c in (0.1, cell))
    assert difference(other[:, 0], usual[:, 0]) < 0.15
    assert difference(other[:, 1:], usual[:, 1:]) < 0.15


@pytest.mark.parametrize("yaw", [np.pi / 2, -1.0])
def test_a_turned_plan_gives_wind_in_the_maps_frame(room, survey, yaw):
    turn = np.exp(1j * yaw)
    at, wind = (survey.x + 1j * survey.y) * turn, (survey.wind_u + 1j * survey.wind_v) * turn
    turned = changed(survey, x=at.real + 5, y=at.imag, wind_u=wind.real, wind_v=wind.imag)
    found = estimate(turned, replace(room, origin_x=5, origin_yaw=yaw), GW)
    plain = estimate(survey, room, GW)
    np.testing.assert_allclose(found.gas, plain.gas, atol=1e-6)
    expected = (plain.wind_u + 1j * plain.wind_v) * turn
    np.testing.assert_allclose(found.wind_u + 1j * found.wind_v, expected, atol=1e-6)
    if yaw > 0:
        np.testing.assert_allclose(found.wind_u_var, plain.wind_v_var, 1e-5)


def test_unknown_space_lets_air_through_and_a_wall_does_not():
    inlet = Samples(x=0.55, y=np.linspace(0.15, 0.85, 8), gas=1, wind_u=1, wind_v=0)
    flows = []
    for end in (np.nan, 1):
        occupancy = np.pad(np.zeros((8, 20)), 1, constant_values=1)
        occupancy[1:-1, 0], occupancy[1:-1, -1] = np.nan, end
        flows.append(np.nanmean(estimate(inlet, Plan(occupancy, cell=0.1), GW).wind_u[:, -2]))
    assert flows[0] > 0.9
    assert flows[1] < 0.3


@pytest.mark.parametrize("method", ["gw-gmrf", "g-gmrf", "kdm-vw"])
def test_a_prior_map_stands_where_samples_agree_or_say_nothing(room, survey, method, difference):
    prior = estimate(survey, room, GW)
    u, v = prior.wind_u[15, 10], prior.wind_v[15, 10]
    one = Samples(x=1.05, y=1.55, gas=prior.gas[15, 10], wind_u=u, wind_v=v)
    found = estimate(one, room, method, prior=prior)
    assert difference(found.gas, prior.gas) < 1e-3
    unvisited = LiveMap(room, method, prior=prior).update()
    assert difference(unvisited.gas, prior.gas) < 1e-3
    assert not unvisited.known.any()
    more = estimate(changed(one[[0] * 50], gas=3), room, method, prior=prior)
    assert more.gas[15, 10] == pytest.approx(3, 0.01)


@pytest.mark.parametrize("method", METHODS)
def test_the_path_is_known_and_a_sealed_room_is_not(room, survey, method):
    occupancy = room.occupancy.copy()
    occupancy[:, 26] = 1
    known = estimate(survey, Plan(occupancy, cell=0.1), method).known
    assert known[(survey.y * 10).astype(int), (survey.x * 10).astype(int)].all()
    assert not known[:, 36:].any()


def test_with_no_plan_it_maps_a_box_round_the_samples(survey):
    found = estimate(changed(survey, x=survey.x - 500), method=GW, cell=0.05)
    assert (found.cell, found.samples_used, found.free.all()) == (0.05, 400, True)
    assert gas_at(found, survey.x[0] - 500, survey.y[0]) == pytest.approx(survey.gas[0], 0.1)


@pytest.mark.parametrize("cell", [0.1, 0.001])
def test_too_many_cells_are_refused_with_a_cell_that_fits(survey, cell):
    plan = Plan(np.zeros((1000, 900)), cell=0.1)
    with pytest.raises(NoseworkError, match="500,000") as refusal:
        estimate(survey, plan, cell=cell)
    fits = float(re.search(r"--cell ([\d.]+)\.$", str(refusal.value))[1])
    assert 400_000 < plan.at_cell(fits).free.sum() <= 500_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "kriging"}, "Choose one of: .*gw-gmrf"),
        ({"parameters": {"sigma_g": 1}}, "Try sigma_g"),
        ({"parameters": {"sigma_gz": 0}}, "sigma_gz cannot be 0"),
        ({"parameters": {"sigma_gz": np.nan}}, "cannot be nan"),
        ({"cell": -1}, "not possible"),
        ({"cell": 50}, "smaller --cell"),
    ],
)
def test_a_wrong_option_is_named(room, survey, options, message):
    with pytest.raises(NoseworkError, match=message):
        estimate(survey, room, **options)


def test_no_samples_is_an_error(room, survey):
    with pytest.raises(NoseworkError, match="No sample"):
        estimate(survey[:0], room)


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_map_comes_back_whole(room, survey, method, tmp_path):
    saved = estimate(changed(survey, unit="ppm"), room, method)
    saved.save(tmp_path / "map.npz")
    np.testing.assert_equal(vars(GasMap.read(tmp_path / "map.npz")), vars(saved))
    (tmp_path / "map.npz").write_text("t,x,y")
    with pytest.raises(NoseworkError, match="not a map"):
        GasMap.read(tmp_path / "map.npz")


def test_kernel_dm_maps_a_large_site_as_it_does_a_room(survey):
    room = estimate(survey, Plan(np.zeros((30, 30)), cell=0.1), "kdm-vw")
    large = changed(survey, x=40 * survey.x, y=40 * survey.y)
    site = estimate(large, Plan(np.zeros((30, 30)), cell=4), "kdm-vw")
    assert site.known.any()
    np.testing.assert_allclose(site.gas, room.gas, atol=1e-6)
