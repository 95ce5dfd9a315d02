"""Several files as one survey. The robot drives north at 0.5 m/s, and gas equals 10 y."""

import numpy as np
import pytest

from nosework.core.errors import NoseworkError
from nosework.formats.inputs import read_survey
from nosework.formats.options import ReadOptions
from nosework.formats.streams import own_poses
from nosework.formats.tables.layout import Layout
from nosework.formats.tables.survey import read_table

EPOCH = 1_740_000_000
POSE_T, GAS_T, WIND_T = np.arange(0, 20.1, 0.5), np.arange(0.1, 20, 0.1), np.arange(0.3, 20, 2)


@pytest.fixture
def table(tmp_path):
    def write(name, **columns):
        rows = np.column_stack(np.broadcast_arrays(*columns.values()))
        np.savetxt(tmp_path / name, rows, delimiter=",", header=",".join(columns), comments="")
        return tmp_path / name

    return write


@pytest.fixture
def poses(table):
    return table("poses.csv", t=POSE_T, x=3, y=POSE_T / 2, yaw=np.pi / 2)


@pytest.fixture
def gas(table):
    return table("gas.csv", t=GAS_T, gas=5 * GAS_T)


def poses_in(path):
    return own_poses(read_table(Layout(path, ReadOptions(), poses_only=True))[0][0])


def read(*paths, **options):
    return read_survey(paths, **options).samples


def assert_gas_is_in_place(samples, count):
    taken = samples[np.isfinite(samples.gas)]
    assert len(taken) == count
    np.testing.assert_allclose(taken.gas, 10 * taken.y, rtol=1e-6, atol=1e-5)


def test_gas_wind_and_poses_come_in_separate_files(table, gas, poses):
    # Still air: all that the anemometer feels is a headwind.
    wind = table("wind.csv", t=WIND_T, wind_speed=0.5, wind_direction=0)
    samples = read(wind, gas, poses, wind_convention="from-cw-robot")
    assert_gas_is_in_place(samples, len(GAS_T))
    felt = samples[np.isfinite(samples.wind_u)]
    assert len(felt) == len(WIND_T)
    np.testing.assert_allclose([felt.wind_u, felt.wind_v], 0, atol=1e-9)
    assert not samples.recording.any()
    assert len(samples.notes) == 3


def test_wind_takes_its_poses_from_the_table_of_gas(table):
    survey = table("survey.csv", t=POSE_T, x=3, y=POSE_T / 2, gas=5 * POSE_T)
    samples = read(survey, table("wind.csv", t=WIND_T, wind_u=1, wind_v=2))
    np.testing.assert_allclose(samples.y[samples.wind_v == 2], WIND_T / 2)


def test_one_table_may_give_each_sensor_rows_of_its_own(table):
    t = np.concatenate([POSE_T, GAS_T])
    is_pose = np.where(np.arange(len(t)) < len(POSE_T), 1, np.nan)
    level = np.where(is_pose == 1, np.nan, 5 * t)
    path = table("mixed.csv", t=t, x=is_pose, y=is_pose * t / 2, gas=level)
    assert_gas_is_in_place(read(path), len(GAS_T))


@pytest.mark.parametrize("header", ["", "# timestamp tx ty tz qx qy qz qw\n", "# ground truth\n"])
def test_poses_from_a_tum_file_replace_a_table_s_own(tmp_path, table, header):
    tum = tmp_path / "path.txt"
    tum.write_text(header + "".join(f"{t} 3 {t / 2} 0 0 0 0.7071 0.7071\n" for t in POSE_T))
    assert poses_in(tum).yaw == pytest.approx(np.pi / 2)
    drifted = table("survey.csv", t=GAS_T, x=9, y=9, gas=5 * GAS_T)
    assert_gas_is_in_place(read(drifted, poses=tum), len(GAS_T))
    assert_gas_is_in_place(read(table("gas.csv", t=GAS_T, gas=5 * GAS_T), tum), len(GAS_T))


def test_a_mount_moves_readings_to_the_sensor(gas, poses):
    samples = read(gas, poses, gas_mount="0.2,0.1")
    np.testing.assert_allclose([samples.x - 2.9, samples.y - GAS_T / 2 - 0.2], 0, atol=1e-9)


@pytest.mark.parametrize("unit", [1, 180 / np.pi])
def test_yaw_that_winds_up_past_a_turn_keeps_its_unit(table, unit):
    yaw = np.arange(0, 100, 0.1)
    path = table("laps.csv", t=yaw, x=np.sin(yaw), y=-np.cos(yaw), yaw=yaw * unit)
    np.testing.assert_allclose(poses_in(path).yaw, yaw)


def test_wind_can_be_left_out(table):
    path = table("survey.csv", x=[1], y=1, gas=1, wind_speed=1, wind_direction=1)
    assert np.isnan(read(path, wind="none").wind_u).all()


def test_a_curve_and_a_background_give_ppm(table):
    ohms = 3000 * 25 * (5 * GAS_T + 400) ** -0.56
    path = table("survey.csv", t=GAS_T, x=3, y=GAS_T / 2, gas_ohm=ohms)
    samples = read(path, curve="a=25,b=-0.56,r0=3000", background=400)
    assert samples.unit == "ppm"
    assert_gas_is_in_place(samples, len(GAS_T))


def test_lag_is_undone_for_each_robot_apart(table):
    slow = 5 * (GAS_T - 3)  # once settled, a first-order sensor trails a ramp by its lag
    t, robot = np.repeat(GAS_T, 2), np.tile([1, 2], len(GAS_T))
    path = table("two.csv", t=t, robot=robot, x=robot, y=robot * t / 2, gas=robot * slow.repeat(2))
    samples = read(path, lag="3")
    # The first second's ten readings are too few for a slope, and are dated to its first half.
    assert_gas_is_in_place(samples[samples.t > GAS_T[0] + 0.47], 2 * len(GAS_T) - 20)


def test_each_file_is_a_recording_and_from_counts_from_its_start(table):
    days = [table(f"{n}.csv", t=EPOCH + n * 86400 + POSE_T, x=n, y=POSE_T, gas=1) for n in (0, 1)]
    samples = read(*days, days[0], start="5", end="6")
    assert samples.y.tolist() == [5, 5.5, 6] * 2
    assert samples.recording.tolist() == [0] * 3 + [1] * 3
    assert read(*days, start="2025-02-20T21:20:19.5Z").y.tolist() == [19.5, 20]


def test_from_and_to_follow_a_table_s_own_clock(table):
    path = table("survey.csv", t=100 + POSE_T, x=1, y=POSE_T, gas=1)
    assert read(path, start=119.5).y.tolist() == [19.5, 20]
    with pytest.raises(NoseworkError, match="from 100 to 120 s"):
        read(path, end=60)


def test_files_that_do_not_fit_together_say_why(table, gas, poses):
    cases = {
        "one clock": ([table("late.csv", t=GAS_T + EPOCH, gas=1), poses], {}),
        "different paths": ([gas, poses, table("other.csv", t=POSE_T, x=1, y=1)], {}),
        "needs the robot's heading": (
            [gas, table("xy.csv", t=POSE_T, x=1, y=1)],
            {"gas_mount": "1,0"},
        ),
        "need a time": ([table("bare.csv", x=GAS_T, y=1, gas=1)], {"lag": 3}),
        "no column for gas": (
            [table("ok.csv", x=[1], y=1, gas=1), table("b.csv", x=[1], y=1, mq=1)],
            {},
        ),
        "no column named 'stamp'": ([gas, poses], {"time": "stamp"}),
        "one unit": ([table("m.csv", x=[1], y=1, ppm=1), table("n.csv", x=[1], y=1, ppb=1)], {}),
        "--frame is for ROS bags": ([gas, poses], {"frame": "map"}),
        "no such file": ([gas.with_name("gone.csv")], {}),
        "a folder with no run": ([gas.parent], {}),
    }
    for cause, (paths, options) in cases.items():
        with pytest.raises(NoseworkError, match=cause):
            read(*paths, **options)
