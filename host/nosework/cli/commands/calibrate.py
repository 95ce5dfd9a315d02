from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from nosework.cli.output_options import Force
from nosework.cli.robot import LinkArgument, RobotOption, talking_to
from nosework.core.errors import NoseworkError


class Stage(StrEnum):
    BENCH = "bench"
    NOSE = "nose"
    DRIVE = "drive"


def command(
    link: LinkArgument,
    out: Annotated[Path, typer.Option(help="Where to keep a copy.")] = Path("calibration.json"),
    zero: Annotated[
        bool, typer.Option("--zero", help="Only take new offsets in clean air: half a minute.")
    ] = False,
    source: Annotated[
        bool, typer.Option("--source", help="Only learn, at a test leak, where tracking is to end.")
    ] = False,
    only: Annotated[list[Stage] | None, typer.Option(help="Do only this stage.")] = None,
    without: Annotated[
        list[str] | None, typer.Option(metavar="SENSOR", help="Leave one out, such as left_b.")
    ] = None,
    robot: RobotOption = None,
    force: Force = False,
) -> None:
    """Check a robot's wiring, and calibrate its nose and its drive, step by step.

    It takes about six minutes, some odour, a box and a tape measure. The robot moves.

    Example: nosework calibrate serial:///dev/ttyACM0 --out rover.json
    """
    from nosework.board.calibration.prompter import Prompter
    from nosework.board.calibration.source import calibrate_source
    from nosework.board.calibration.stages import STAGES, calibrate
    from nosework.board.status import as_text, describe_calibration

    if zero + source + bool(only) > 1:
        raise NoseworkError("--zero, --source and --only each choose a stage. Give one of them.")
    stages = ["zero"] if zero else [stage for stage in STAGES if not only or stage in only]
    with talking_to(link, robot) as conversation:
        if source:
            calibrate_source(conversation, Prompter())
            return
        calibration = calibrate(conversation, Prompter(), out, stages, without or (), force=force)
    print(as_text(describe_calibration(calibration)))
