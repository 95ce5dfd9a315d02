import math
import random

import pytest

from nosework.link.wire.calibration import Calibration
from nosework.link.wire.faults import SENSORS

FAILURES = {
    "silent": lambda counts, now, noise: -1,
    "low": lambda counts, now, noise: 0,
    "high": lambda counts, now, noise: 65535,
    "stuck": lambda counts, now, noise: 15000,
    "noisy": lambda counts, now, noise: counts + 50 * noise,
    "drifting": lambda counts, now, noise: counts + 1500 * now,
}


def breathe_waves(bench, spoil=None, noise=30):
    generator, began = random.Random(2), bench.now

    def gas():
        level = 15000 + 2000 * math.sin(bench.now)
        counts = [level + generator.gauss(0, noise) for _ in range(6)]
        for sensor, failure in (spoil or {}).items():
            args = (counts[sensor], bench.now - began, generator.gauss(0, noise))
            counts[sensor] = FAILURES[failure](*args)
        return counts

    bench.body.gas = gas


def nostrils(bench):
    return bench.bridge.latest["scent"]["left"], bench.bridge.latest["scent"]["right"]


def test_each_sensor_has_its_own_offset_and_gain(bench):
    offsets, gains = (8000, 9000, 10000, 11000, 12000, 13000), (0.7, 1, 1.3, 1.2, 0.8, 1)
    bench.do(bench.bridge.load_calibration(Calibration(offsets, gains)))
    levels = [5000] * 3 + [2000] * 3
    bench.body.gas = [o + level / g for o, g, level in zip(offsets, gains, levels, strict=True)]
    bench.run(0.3)
    assert nostrils(bench) == pytest.approx((5000, 2000), abs=4)
    assert bench.bridge.latest["gas_right"]["c"] == 15000


@pytest.mark.parametrize("sensor", [0, 4])
@pytest.mark.parametrize("failure", FAILURES)
def test_one_failed_sensor_is_named_and_its_nostril_works_on_two(bench, sensor, failure):
    bench.do(bench.bridge.load_calibration(Calibration(rise_s=3)))
    breathe_waves(bench, {sensor: failure})
    bench.drive()
    bench.run(8)
    assert bench.faults == {f"sensor_{SENSORS[sensor]}"} and not bench.is_off
    left, right = nostrils(bench)
    assert left == pytest.approx(right, abs=120)
    breathe_waves(bench)
    bench.run(8)
    bench.do(bench.bridge.arm())
    bench.run(0.2)
    assert bench.faults == set()


@pytest.mark.parametrize("noise", [0, 3, 30, 1700])
def test_sound_sensors_raise_no_fault(bench, noise):
    bench.do(bench.bridge.load_calibration(Calibration(rise_s=3)))
    breathe_waves(bench, noise=noise)
    for _ in range(3000):
        bench.tick(30)
    assert bench.faults == set()


@pytest.mark.parametrize("failure", ["silent", "high"])
def test_two_failed_sensors_of_a_nostril_stop_the_robot(bench, failure):
    bench.drive()
    breathe_waves(bench, {3: failure, 5: failure})
    bench.run(0.3)
    assert "nostril" in bench.faults and bench.is_off
    assert not bench.bridge.latest["scent"]["valid"]


@pytest.mark.parametrize("at", [1.9, 1.92, 1.94, 1.96, 1.98])
def test_a_sensor_that_rails_just_before_a_sniff_is_not_taken_for_the_source(bench, at):
    bench.load("Move")
    bench.do(bench.bridge.load_settings({"found_level": 5000}))
    bench.do(bench.bridge.track())
    bench.run(at)
    bench.body.gas = [65535] + [12000] * 5
    bench.run(1)
    assert not bench.bridge.found


def test_strong_gas_saturates_but_breaks_nothing(bench):
    bench.drive()
    bench.body.gas = [65535] * 6
    bench.run(3)
    assert bench.faults == {"saturated"} and not bench.is_off


def test_a_sensor_that_the_calibration_leaves_out_is_no_fault(bench):
    bench.do(bench.bridge.load_calibration(Calibration(gains=(0, 1, 1, 1, 1, 1))))
    bench.body.gas = [0] + [13000] * 5
    bench.run(3)
    assert bench.faults == set() and nostrils(bench) == (1000, 1000)


def test_sensors_need_not_agree_while_only_the_drive_is_calibrated(bench):
    bench.do(bench.bridge.load_calibration(Calibration(top_speed=0.5)))
    bench.body.gas = [25000] + [12000] * 5
    bench.reboot()
    bench.run(4)
    assert bench.faults == set()
