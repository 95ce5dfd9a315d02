import math

import pytest

from nosework.link.wire.calibration import Calibration
from nosework_protocol import codec

FITTINGS = [0, codec.HAS_GYRO, codec.HAS_ENCODERS, codec.HAS_GYRO | codec.HAS_ENCODERS]


def assert_reckoned(bench, metres=0.01):
    x, y, heading = bench.bridge.pose
    assert (x, y) == pytest.approx((bench.body.x, bench.body.y), abs=metres)
    assert math.remainder(heading - bench.body.heading, math.tau) == pytest.approx(0, abs=0.01)


def halt(bench):
    bench.do(bench.bridge.stop())
    bench.run(0.2)


@pytest.mark.parametrize("has", FITTINGS)
@pytest.mark.parametrize("speed, turn_rate", [(0.2, 0.5), (0.2, -0.3), (-0.1, 0.9)])
def test_dead_reckoning_follows_an_arc(make_bench, has, speed, turn_rate):
    bench = make_bench(has)
    bench.drive(speed, turn_rate)
    bench.run(9)
    motion = bench.said("motion")[-10:]
    assert sum(each["speed"] for each in motion) / 10 == pytest.approx(speed, abs=0.003)
    assert sum(each["turn_rate"] for each in motion) / 10 == pytest.approx(turn_rate, abs=0.01)
    halt(bench)
    radius = speed / turn_rate
    assert math.hypot(bench.body.x, bench.body.y - radius) == pytest.approx(abs(radius), abs=0.01)
    assert_reckoned(bench)
    assert bench.faults == set()


def test_encoders_may_wrap(bench):
    bench.drive(0.4)
    for _ in range(450):
        bench.tick(200)
    halt(bench)
    assert bench.body.x > 65536 * 0.0005
    assert_reckoned(bench)


def test_unequal_motors_still_drive_straight(bench):
    bench.body.power = [1, 0.8]
    bench.drive()
    bench.run(10)
    assert abs(bench.body.heading) < 0.07 and bench.faults == set()


def test_the_gyros_calibration_is_applied_and_its_bias_does_not_turn_a_parked_robot(bench):
    bench.body.gyro_bias, bench.body.gyro_sign = 0.03, -1
    bench.run(3)
    assert bench.bridge.pose == (0, 0, 0)
    bench.do(bench.bridge.load_calibration(Calibration(gyro_bias=0.03, gyro_sign=-1)))
    bench.drive(0.1, 0.5)
    bench.run(4)
    halt(bench)
    assert_reckoned(bench)


@pytest.mark.parametrize(
    "part, value, fault",
    [
        ("power", [0, 1], "track"),
        ("power", [0, 0], "track"),
        ("grip", [1, 0.5], "track"),
        ("gyro_sign", 0, "imu"),
        ("battery", 6000, "battery"),
    ],
)
def test_a_failing_body_stops_the_robot_with_its_fault(bench, part, value, fault):
    bench.drive()
    setattr(bench.body, part, value)
    bench.run(3.1)
    assert bench.faults == {fault} and bench.is_off


def test_a_motors_inrush_is_not_a_flat_battery(bench):
    bench.drive()
    for battery in (5000, 7400) * 3:
        bench.body.battery = battery
        bench.run(0.6)
    assert bench.faults == set()


@pytest.mark.parametrize("turning, fault", [(8, "exhale_fan"), (16, "inhale_fan"), (24, None)])
def test_a_dead_fan_is_noticed_over_several_short_breaths(make_bench, turning, fault):
    bench = make_bench(codec.HAS_TACHOMETERS)
    bench.body.switches = turning
    bench.do(bench.bridge.breathe())
    bench.run(6.5)
    assert bench.faults == ({fault} if fault else set())


@pytest.mark.parametrize("tree", ["Move", "Turn90"])
def test_a_robot_that_cannot_move_gives_up_its_step(make_bench, tree):
    bench = make_bench(codec.HAS_GYRO if tree == "Turn90" else codec.HAS_ENCODERS)
    bench.load(tree)
    bench.do(bench.bridge.load_settings({"speed_limit": 0.03}))
    bench.body.power = [0, 0]
    bench.do(bench.bridge.track())
    bench.run(3.2)
    assert bench.faults == {"track"} and bench.is_off


def test_a_bus_that_went_off_is_reported_and_stops_nothing(bench):
    bench.drive()
    bench.link.went_bus_off = True
    bench.run(0.2)
    assert bench.faults == {"bus_off"} and not bench.is_off
