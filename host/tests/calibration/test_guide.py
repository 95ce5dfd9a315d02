"""Calibration of a simulated robot whose true constants are known, by a scripted person."""

import math
from dataclasses import replace

import pytest

from nosework.bridge import Bridge
from nosework.calibration import status
from nosework.calibration.conversation import Conversation
from nosework.calibration.stages import calibrate
from nosework.model.calibration import Calibration
from nosework.model.errors import NoseworkError
from nosework.rigs.body import Chassis
from nosework.rigs.simulated import SimulatedRig
from nosework.world.library import load_world
from nosework.world.simulation import Simulation

GAINS = (0.7, 1.3, 1.0, 1.25, 0.75, 1.1)
OFFSETS = (9000, 15000, 12000, 7000, 13000, 10000)
ODOURS = {"clean": (0, 0), "left": (0.8, 0.2), "right": (0.2, 0.8), "both": (1, 1)}


class Script:
    def __init__(self, rig, denies=None):
        self.rig, self.denies, self.mark = rig, denies, None

    def tell(self, text):
        pass

    def prepare(self, cue, text):
        assert self.rig.motors == self.rig.fans == (0, 0)
        if cue == "floor":
            self.rig.world.pose = self.mark = (2.0, 2.0, 0.0)
        self.rig.world.forced_gas = ODOURS.get(cue, (0, 0))

    def confirm(self, cue, question):
        return cue != self.denies

    def measure(self, cue, question, unit, lowest, highest):
        return round(math.dist(self.mark[:2], self.rig.world.pose[:2]), 2)


def make_rig(**options):
    world = load_world("diffusion")
    nose = replace(
        world.nose, gains=GAINS, offsets=OFFSETS, noise=0.005, rise_s=3, fall_s=9, purge_s=5
    )
    return SimulatedRig(Simulation(replace(world, nose=nose)), calibrated=False, **options)


def converse(rig):
    return Conversation(rig.link, Bridge(), lambda: rig.tick() or rig.now)


def test_a_nose_calibration_finds_the_true_constants_and_a_zero_renews_only_offsets(tmp_path):
    path = tmp_path / "robot.json"
    with make_rig() as rig:
        robot = converse(rig)
        found = calibrate(robot, Script(rig), path, ["nose"])
        assert found.offsets == pytest.approx(OFFSETS, abs=40)
        ratios = [mine / true for mine, true in zip(found.gains, GAINS, strict=True)]
        assert max(ratios) / min(ratios) < 1.02
        assert (found.rise_s, found.decay_s, found.purge_s) == pytest.approx((3, 9, 5), rel=0.05)
        assert found.noise == pytest.approx(0.005 * 32768 * ratios[0], rel=0.1)
        assert found.threshold == pytest.approx(2 * found.noise * math.sqrt(2 / 3), rel=0.15)
        assert Calibration.read(path) == found
        assert robot.do(robot.bridge.fetch("calibration")).gains == pytest.approx(
            found.gains, abs=2e-4
        )

        rig.faults.spoil_sensor(2, lambda counts, _: counts + 500)
        zeroed = calibrate(robot, Script(rig), path, ["zero"])
        assert zeroed.offsets[2] - found.offsets[2] == pytest.approx(500, abs=60)
        assert zeroed.gains == pytest.approx(found.gains, abs=2e-4)
        assert Calibration.read(tmp_path / "robot.previous.json") == found
        report = status.gather(robot, 0)
        assert report["counts"][2] == pytest.approx(12500, abs=200)
        assert f"rises in {found.rise_s:g} s" in status.as_text(status.describe(report))


@pytest.mark.parametrize("board", ["teensy41", "pico2"])
def test_the_drive_is_measured_with_or_without_encoders(tmp_path, board):
    chassis = Chassis(top_speed=0.55, track_width=0.31, metres_per_tick=0.0002, gyro_bias=0.02)
    with make_rig(chassis=chassis, board=board, transport="serial") as rig:
        rig.faults.invert_imu()
        found = calibrate(converse(rig), Script(rig), tmp_path / "c.json", ["bench", "drive"])
    assert (found.top_speed, found.track_width) == pytest.approx((0.55, 0.31), rel=0.03)
    assert (found.gyro_sign, found.gyro_bias) == (-1, pytest.approx(0.02, abs=3e-4))
    assert board == "pico2" or found.metres_per_tick == pytest.approx(0.0002, rel=0.02)


@pytest.mark.parametrize(
    "fault, denies, stage, message",
    [
        (lambda faults: faults.kill_fan("exhale"), None, "bench", "exhaling fan is driven but"),
        (lambda faults: faults.silence_imu(), None, "bench", "IMU does not answer"),
        (lambda faults: None, "left_track", "bench", "left track is dead, reversed"),
        (lambda faults: faults.swap_nostrils(), None, "nose", "nostrils are swapped"),
        (lambda faults: None, None, "zero", "never been calibrated"),
    ],
)
def test_a_fault_is_named_nothing_is_stored_and_the_robot_is_left_stopped(
    tmp_path, fault, denies, stage, message
):
    with make_rig() as rig:
        fault(rig.faults)
        robot = converse(rig)
        with pytest.raises(NoseworkError, match=message):
            calibrate(robot, Script(rig, denies), tmp_path / "c.json", [stage])
        assert rig.motors == rig.fans == (0, 0)
        assert robot.do(robot.bridge.fetch("calibration")) is None and not list(tmp_path.iterdir())


def test_another_file_is_never_overwritten(tmp_path):
    (tmp_path / "notes.json").write_text("mine")
    with pytest.raises(NoseworkError, match="is not a calibration"):
        calibrate(None, None, tmp_path / "notes.json")


def test_a_drive_that_was_cut_short_gives_no_speed(tmp_path):
    with make_rig() as rig:

        def send(frames, send=rig.link.send):
            send([] if rig.world.pose[0] > 2.2 and rig.motors != (0, 0) else frames)

        rig.link.send = send
        with pytest.raises(NoseworkError, match="cut that short"):
            calibrate(converse(rig), Script(rig), tmp_path / "c", ["drive"])
