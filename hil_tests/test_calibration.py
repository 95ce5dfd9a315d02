"""The guided calibration, with a script in the place of the person at the bench."""

from dataclasses import replace

import pytest

from nosework.board.calibration.guide import Guide
from nosework.board.conversation import Conversation
from nosework.core.errors import NoseworkError
from nosework.link.wire.calibration import Calibration
from nosework.world.library import load_world

ODOURS = {"left": (0.8, 0.1), "right": (0.1, 0.8), "both": (1, 1)}
GAINS = (0.7, 0.8, 0.7, 1.3, 1.3, 1.2)
STEER_BY_THE_DIFFERENCE = "full_turn_at = 0.05\nmax_turn = 60\nprogn3(Move, HoldOn, MeasureTurn)"


class Person:
    def __init__(self, rig):
        self.rig = rig

    def tell(self, text):
        pass

    def prepare(self, cue, text):
        self.rig.expose(*ODOURS.get(cue, (0, 0)))


def calibrate_nose(rig):
    conversation = Conversation(rig.link, rig.robot, lambda: rig.rig.tick() or rig.now)
    found = Guide(conversation, Person(rig)).calibrate_nose(Calibration())
    rig.do(rig.robot.load_calibration(found))
    return found


def test_sensors_30_percent_apart_agree_after_calibration_and_the_robot_tracks(make_rig):
    paper = load_world("paper")
    nose = replace(paper.nose, gains=GAINS, noise=0.005, rise_s=1, fall_s=2)
    rig = make_rig(replace(paper, nose=nose), start=(0.0, 2.0, 0.0), calibrated=False)
    found = calibrate_nose(rig)
    ratios = [ours / true for ours, true in zip(found.gains, GAINS, strict=True)]
    assert max(ratios) / min(ratios) < 1.02

    rig.world.forced_gas = None
    rig.load(STEER_BY_THE_DIFFERENCE)
    rig.do(rig.robot.track())
    rig.until(lambda: rig.world.arrived, within=60)


def test_calibration_finds_swapped_nostrils(make_rig):
    rig = make_rig(calibrated=False)
    rig.faults.swap_nostrils()
    with pytest.raises(NoseworkError, match=r"swapped|exchanged"):
        calibrate_nose(rig)
