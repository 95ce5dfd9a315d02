"""Runs the stages of a calibration, and keeps each result on the board and in a file."""

from collections.abc import Sequence
from pathlib import Path

from nosework.board.calibration.guide import Guide, Person, sensors_in_use
from nosework.board.conversation import Conversation
from nosework.core.errors import NoseworkError
from nosework.core.outputs import Outputs
from nosework.link.wire.calibration import Calibration

STAGES = ("bench", "nose", "drive")


def destination(path: Path, *, force: bool = False) -> Outputs:
    """A calibration's file, and NAME.previous.json for the one before it."""
    names = [path.name, path.with_suffix(".previous" + path.suffix).name]
    return Outputs(path.parent, names, force=force, older=_is_calibration)


def _is_calibration(path: Path) -> bool:
    try:
        return bool(Calibration.read(path))
    except NoseworkError:
        return False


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
    *,
    force: bool = False,
) -> Calibration:
    """`stages` are some of STAGES, or "zero". An earlier file is kept as NAME.previous.json."""
    outputs = destination(path, force=force)  # to fail now, and not after five minutes' work
    earlier = [path.with_name(name) for name in outputs.names]
    previous = next((each.read_bytes() for each in earlier if each.exists()), None)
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
        for stage in stages:
            calibration = steps[stage](calibration)
            with outputs.writing() as scratch:
                calibration.write(scratch / path.name)
                if previous is not None:
                    (scratch / outputs.names[1]).write_bytes(previous)
            robot.do(bridge.load_calibration(calibration))
            person.tell(f"Done: {stage}. It is on the board, and in {path}.")
    finally:
        robot.stop()
    return calibration
