"""Each fault that a rig can inject, and what the robot makes of it."""

import math

import numpy as np
import pytest

from nosework.core.errors import NoseworkError

STILL = (0, 0)


def stops_with(rig, fault, within):
    rig.expect_faults(fault)
    rig.until(lambda: fault in rig.fault_names, within)
    rig.until(lambda: rig.motors == STILL and rig.fans == STILL, within=0.1)
    rig.holds(lambda: rig.motors == STILL, 0.5)
    assert not rig.robot.armed


def nostrils(rig):
    began = rig.now
    rig.advance(1)
    return np.mean([(s["left"], s["right"]) for s in rig.heard("scent", began)], axis=0)


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda faults: faults.stick_sensor(4), id="stuck"),
        pytest.param(lambda faults: faults.rail_sensor(4), id="railed high"),
        pytest.param(lambda faults: faults.rail_sensor(4, high=False), id="railed low"),
        pytest.param(lambda faults: faults.add_noise(4, 3000), id="noisy"),
        pytest.param(lambda faults: faults.drift_sensor(4, 3000), id="drifting"),
    ],
)
def test_a_failed_sensor_is_named_and_its_nostril_works_on_two(rig, spoil):
    rig.expect_faults("sensor_right_b")
    rig.expose(0.2, 0.2)
    rig.do(rig.robot.survey())
    spoil(rig.faults)
    rig.until(lambda: "sensor_right_b" in rig.fault_names, within=10)
    rig.advance(1)
    left, right = nostrils(rig)
    assert left > 1000
    assert right == pytest.approx(left, abs=200)
    assert rig.robot.mode == "survey"


def test_a_nostril_with_two_failed_sensors_stops_the_robot(rig):
    rig.expect_faults("sensor_left_a", "sensor_left_c")
    rig.drive(speed=0.1)
    rig.faults.rail_sensor(0, high=False)
    rig.faults.rail_sensor(2, high=False)
    stops_with(rig, "nostril", within=1)
    assert not rig.heard("scent")[-1]["valid"]


def test_swapped_nostrils_show_the_odour_on_the_wrong_side(rig):
    rig.faults.swap_nostrils()
    rig.expose(1, 0)
    rig.do(rig.robot.survey())
    left, right = nostrils(rig)
    assert right > left + 1000


@pytest.mark.parametrize("fan", ["inhale", "exhale"])
def test_a_dead_fan_stops_the_robot(rig, fan):
    rig.faults.kill_fan(fan)
    rig.load("Move", step_time=0.5, step_length=0.05)
    rig.do(rig.robot.track())
    stops_with(rig, f"{fan}_fan", within=7)


def test_the_gyro_holds_the_course_on_a_track_that_slips_a_little(rig):
    rig.faults.slip_track("left", grip=0.8)
    rig.drive(speed=0.2)
    rig.advance(3)
    assert abs(math.remainder(rig.world.pose[2] - rig.start_pose.yaw, math.tau)) < 0.12


def test_a_thrown_track_stops_the_robot(rig):
    rig.drive(speed=0.2)
    rig.faults.slip_track("left", grip=0)
    stops_with(rig, "track", within=6)


def test_a_silent_imu_stops_the_robot_until_it_is_back(rig):
    rig.drive(speed=0.1)
    rig.faults.silence_imu()
    stops_with(rig, "imu", within=1.3)
    rig.faults.clear()
    rig.advance(0.3)
    rig.drive(speed=0, turn_rate=1)
    rig.advance(1)
    assert rig.heard("body")[-1]["gyro"] == pytest.approx(1, abs=0.3)


def test_a_battery_that_dips_is_ridden_out_and_one_that_sags_stops_it(rig):
    rig.drive(speed=0.1)
    rig.faults.sag_battery(5.5)
    rig.advance(0.4)
    rig.faults.clear()
    rig.holds(lambda: rig.motors != STILL, 1)
    rig.faults.sag_battery(6.2)
    stops_with(rig, "battery", within=1.3)
    with pytest.raises(NoseworkError, match="battery"):
        rig.do(rig.robot.arm())


def test_a_program_that_needs_the_wind_stops_without_it(rig):
    rig.load("progn2(TurnUpwind, Move)")
    rig.do(rig.robot.track())
    rig.faults.silence_anemometer()
    stops_with(rig, "no_wind", within=8)


@pytest.mark.needs("lock_step")
def test_silent_converters_stop_the_robot(make_rig):
    rig = make_rig(board="pico2", transport="serial")
    rig.expect_faults(*(f"sensor_{side}_{name}" for side in ("left", "right") for name in "abc"))
    rig.drive(speed=0.1)
    rig.faults.silence_adc()
    stops_with(rig, "nostril", within=1)


@pytest.mark.needs("lock_step")
def test_a_loop_that_stalls_is_a_fault(rig):
    rig.drive(speed=0.2)
    rig.board.stall(0.3)
    stops_with(rig, "stalled", within=0.4)


@pytest.mark.needs("lock_step")
def test_the_watchdog_ends_a_loop_that_hangs(rig):
    rig.expect_faults("crashed")
    rig.drive(speed=0.2)
    rig.board.stall(60)
    rig.until(lambda: rig.motors == STILL, within=0.52)
    rig.until(lambda: "crashed" in rig.fault_names, within=2)
    rig.holds(lambda: rig.motors == STILL, 1)


@pytest.mark.needs("lock_step")
def test_it_rejoins_the_bus_after_bus_off(make_rig):
    rig = make_rig(transport="can")
    rig.expect_faults("bus_off")
    rig.board.bus_off()
    rig.until(lambda: "bus_off" in rig.fault_names, within=2)
    rig.drive(speed=0.2)


@pytest.mark.needs("lock_step")
def test_a_board_that_boots_with_its_cable_out_joins_when_it_goes_in(make_rig):
    rig = make_rig(transport="can")
    rig.link.cut()
    rig.board.reboot()
    rig.advance(3)
    rig.link.mend()
    rig.until(lambda: rig.robot.reboots == 1 and rig.robot.connected, within=2)
    rig.drive(speed=0.2)


@pytest.mark.needs("lock_step")
def test_the_lease_and_the_breath_keep_time_across_the_wrap_of_the_clock(rig):
    rig.do(rig.robot.load_settings({"warm_up": 0.5}))
    rig.board.reboot(wrap_in=3)
    rig.until(lambda: rig.robot.reboots == 1 and rig.robot.warm, within=2)
    rig.do(rig.robot.survey())
    rig.robot.drive(speed=0.1)
    rig.advance(0.2)
    rig.holds(lambda: rig.motors != STILL and rig.fans == (1, 0), 3)
    times = [clock["time"] for clock in rig.heard("clock")[-7:]]
    assert times[0] > 1e6 > times[-1]
    rig.link.cut()
    rig.until(lambda: rig.motors == STILL, within=0.5)


def test_commands_get_through_a_link_that_loses_repeats_reorders_and_corrupts(rig):
    rig.link.impair(loss=0.15, repeats=0.2, reordering=0.2, corruption=0.05)
    rig.load("progn2(Move, Turn45)", step_time=0.5, step_length=0.05)
    rig.do(rig.robot.track())
    rig.until(lambda: math.dist(rig.world.pose[:2], rig.start_pose[:2]) > 0.08, within=6)
    rig.do(rig.robot.stop())
    rig.until(lambda: rig.motors == STILL, within=0.1)
    rig.holds(lambda: rig.motors == STILL, 0.5)


@pytest.mark.needs("lock_step")
def test_flipped_bits_on_a_radio_never_become_commands(make_rig):
    rig = make_rig(transport="serial")
    rig.do(rig.robot.arm())
    rig.link.impair(corruption=0.6)
    rig.holds(lambda: rig.motors == STILL, 10)
    rig.link.impair()
    rig.advance(1.2)
    assert rig.heard("health")[-1]["bad_frames"] > 20
