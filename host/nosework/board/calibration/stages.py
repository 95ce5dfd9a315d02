"""Runs the stages of a calibration, and keeps each result on the board and in a file."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from nosework.board.calibration.guide import Guide, Person, sensors_in_use
from nosework.board.conversation import Conversation
from nosework.core.errors import NoseworkError
from nosework.link.wire.calibration import Calibration

STAGES = ("bench", "nose", "drive")


def check_destination(path: Path) -> None:
    """Fail now, and not after five minutes' work."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        try:
            Calibration.read(path)
        except NoseworkError:
            raise NoseworkError(
                f"{path} exists, and is not a calibration. Name another file with --out."
            ) from None


def starting_point(robot: Conversation, needs_nose: bool) -> Calibration:
    robot.refuse_test_mode()
    calibration = robot.do(robot.bridge.fetch("calibration")) or Calibration()
    if needs_nose and not calibration.rise_s:
        raise NoseworkError(
            "The robot's nose has never been calibrated. Run `nosework calibrate LINK` first."
        )
    return calibration


def calibrate(
    robot: Conversation,
    person: Person,
    path: Path,
    stages: Sequence[str] = STAGES,
    without: Sequence[str] = (),
) -> Calibration:
    """`stages` are some of STAGES, or "zero". An earlier file is kept as NAME.previous.json."""
    check_destination(path)
    used, bridge = sensors_in_use(without), robot.bridge
    guide = Guide(robot, person, used)
    steps = {
        "bench": guide.check_bench,
        "nose": guide.calibrate_nose,
        "drive": guide.calibrate_drive,
        "zero": guide.zero,
    }
    calibration = starting_point(robot, needs_nose="zero" in stages)
    try:
        robot.stop()
        for place, stage in enumerate(stages):
            calibration = steps[stage](calibration)
            if path.exists() and place == 0:
                shutil.copyfile(path, path.with_suffix(".previous" + path.suffix))
            calibration.write(path)
            robot.do(bridge.load_calibration(calibration))
            person.tell(f"Done: {stage}. It is on the board, and in {path}.")
    finally:
        robot.stop()
    return calibration
