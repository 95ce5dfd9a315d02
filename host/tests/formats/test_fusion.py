import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nosework.core.errors import NoseworkError
from nosework.core.gas_model import Curve, GasModel, Lag
from nosework.core.poses import Mount, Pose, Poses
from nosework.core.samples import Samples
from nosework.formats.anemometer import Anemometer
from nosework.formats.fusion.breaths import Breaths
from nosework.formats.fusion.clock import BoardClock
from nosework.formats.fusion.pipeline import Fusion, GasChannel, WindChannel, fuse

T = np.arange(0, 20, 0.1)


def circle(t):
    """Two metres round the origin, at 0.5 m/s."""
    return Poses(t, 2 * np.cos(t / 4), 2 * np.sin(t / 4), (t / 4 + 1.5 * np.pi) % math.tau - np.pi)


def test_a_reading_is_placed_at_its_nostril_and_its_time():
    t = T[:-1] + 0.03
    samples = fuse(circle(T), [GasChannel(t, t, Mount(0.2, 0.1))])
    expected = (1.9 + 0.2j) * np.exp(1j * t / 4)
    assert_allclose(samples.x + 1j * samples.y, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("bearing", "air"), [(0, (0, -1)), (90, (-1, 0)), (180, (0, 1)), (270, (1, 0))]
)
def test_wind_from_each_side_of_a_robot_that_faces_north(bearing, air):
    felt = np.transpose([Anemometer().read(f"Q,{bearing:03},001.00,M,00,")])
    samples = fuse(Poses(0, 0, 0, math.pi / 2), wind=[WindChannel([5.0], *felt)])
    assert_allclose([samples.wind_u[0], samples.wind_v[0]], air, atol=1e-9)


def test_the_robots_own_motion_and_the_mounting_angle_are_removed():
    t, mount = T[:-1] + 0.05, Mount(0.3, 0, 1.0)
    mast_velocity = (2 + 0.3j) * 0.25j * np.exp(1j * t / 4)
    felt = (0.4 - 0.7j - mast_velocity) / np.exp(1j * (t / 4 + np.pi / 2 + mount.yaw))
    samples = fuse(circle(T), wind=[WindChannel(t, felt.real, felt.imag, mount)])
    assert_allclose(samples.wind_u + 1j * samples.wind_v, 0.4 - 0.7j, atol=1e-3)


def test_nothing_is_placed_in_a_gap_or_between_the_ends_of_a_jump():
    poses = Poses([0, 1, 20, 40, 40.1], [0, 0, 5, 5, 9], 0, 0)
    t = np.array([-3, 0.5, 10, 30, 40.04, 50])
    assert_allclose(fuse(poses, [GasChannel(t, t)]).x, [np.nan, 0, np.nan, 5, 5, np.nan])


@given(st.tuples(*[st.floats(-3, 3)] * 3), st.tuples(*[st.floats(-1, 1)] * 3))
def test_a_pose_and_its_inverse_cancel(first, second):
    first, second = Pose(*first), Pose(*second)
    assert_allclose(first.inverse().then(first.then(second)), second, atol=1e-9)


@pytest.mark.parametrize("rate", [0.5, 10])
def test_undoing_the_lag_gives_back_a_pulse(rate):
    t = np.arange(0, 60, 1 / rate)
    peak = 1 - np.exp(-20 / 3)
    response = np.where(t < 30, 1 - np.exp(-(t - 10).clip(0) / 3), peak * np.exp(-(t - 30) / 15))
    when, gas = GasModel(Lag(3, 15)).apply(t, response)
    steady = (abs(when - 10) > 1) & (abs(when - 30) > 1)
    assert_allclose(gas[steady], ((when > 10) & (when < 30))[steady], atol=0.04)


def test_the_first_readings_are_no_noisier_than_the_rest():
    noise = np.random.default_rng(0).normal(size=400)
    _, gas = GasModel(Lag(3, 15)).apply(np.arange(400) / 20, noise)
    assert abs(gas[:20]).max() < abs(gas[40:]).max()


def test_a_curve_turns_ohms_into_ppm():
    model = GasModel(curve=Curve.parse("a=25, b=-0.5, r0=3000"), background=1)
    _, ppm = model.apply(np.arange(3), np.array([7500.0, 2500.0, -1.0]))
    assert_allclose(ppm, [99, 899, np.nan])


@pytest.mark.parametrize("text", ["", "fast", "1,2,3", "-1", "nan", "a=1", "a=0,b=1", "a=1,b=0"])
@pytest.mark.parametrize("parse", [Lag.parse, Curve.parse])
def test_a_bad_model_is_refused_with_an_example(parse, text):
    with pytest.raises(NoseworkError, match="such as"):
        parse(text)


@settings(max_examples=25)
@given(st.lists(st.integers(0, len(T)), max_size=8))
def test_pieces_give_the_same_samples_as_the_whole(cuts):
    t = T + 0.02
    gas, model = np.random.default_rng(0).random(len(t)), GasModel(Lag(3, 15))
    whole = fuse(circle(T), [GasChannel(t, gas, Mount(0.2), model)], [WindChannel(t, gas, -gas)])
    fusion, parts = Fusion(), []
    for rows in np.split(np.arange(len(T)), sorted(cuts)):
        fusion.add_poses(circle(T[rows]))
        fusion.add_gas(0, GasChannel(t[rows], gas[rows], Mount(0.2), model))
        fusion.add_wind(WindChannel(t[rows], gas[rows], -gas[rows]))
        parts.append(fusion.take())
    pieces = Samples.join([*parts, fusion.take(final=True)], same_clock=True)
    for name in ("gas", "wind_u"):
        a, b = (s[np.isfinite(getattr(s, name))] for s in (whole, pieces))
        for column in ("t", "x", "y", name):
            assert_allclose(getattr(a, column), getattr(b, column), atol=1e-8)


@pytest.mark.parametrize("drift", [-2e-4, 0, 2e-4])
@pytest.mark.parametrize("piece", [7, 100_000])
def test_a_clock_is_followed_across_drift_wraps_delays_and_a_reboot(drift, piece):
    taken = 1.8e9 + np.arange(0, 1000, 0.1)
    arrival = taken + 0.002 + np.random.default_rng(1).exponential(0.02, len(taken))
    arrival[3000:3050] = arrival[3050]  # five seconds held up in a buffer
    uptime = np.where(taken < taken[6000], taken - taken[0] + 50, taken - taken[6000])
    stamp = (uptime * (1 + drift)).round(3) % 65.536
    rebooted = np.arange(len(taken)) == 6000
    clock, arrival = BoardClock(), np.maximum.accumulate(arrival)
    parts = [
        clock.align(arrival[n : n + piece], stamp[n : n + piece], rebooted[n : n + piece])
        for n in range(0, len(taken), piece)
    ]
    aligned, order = np.hstack(parts)
    assert np.percentile(abs(aligned - taken), 99) < 0.01
    assert abs(aligned - taken).max() < 0.08
    assert (np.diff(order) > 0).all()


@pytest.mark.parametrize("piece", [1, 7, 1000])
def test_each_breath_gives_the_level_of_the_air_that_it_drew_in(piece):
    t = np.arange(0, 12.5, 0.1) + 0.001
    phase = np.take(["inhale", "sample", "exhale"], t.astype(int) % 3)
    air, level = np.take([100, 400, 10, 250, 0], t.astype(int) // 3), [0.0]
    for name, gas in zip(phase[:-1], air, strict=False):
        target = {"inhale": gas, "sample": level[-1], "exhale": 0}[name]
        level.append(
            target + (level[-1] - target) * math.exp(-0.1 / (3 if target > level[-1] else 6))
        )
    breaths, level = Breaths(), np.array(level)
    parts = [
        breaths.add(t[n : n + piece], level[n : n + piece], phase[n : n + piece], Lag(3, 6))
        for n in range(0, len(t), piece)
    ]
    when, levels = np.hstack(parts)
    assert_allclose(when, [0.5, 3.5, 6.5, 9.5], atol=0.05)
    assert_allclose(levels, [100, 400, 10, 250], rtol=0.05, atol=6)
