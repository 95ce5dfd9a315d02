import json
from typing import Annotated

import typer

from nosework.cli.robot import LinkArgument, RobotOption, talking_to


def command(
    link: LinkArgument,
    robot: RobotOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print it as JSON.")] = False,
) -> None:
    """Show a robot's versions, calibration, readings, battery, link and faults.

    It does not disturb a robot that is running.

    Example: nosework status serial:///dev/ttyACM0
    """
    from nosework.board.board_file import firmware_hash
    from nosework.board.status import as_text, describe, gather

    with talking_to(link, robot, simulated_too=True) as conversation:
        report = gather(conversation, firmware_hash())
    print(json.dumps(report, indent=2) if as_json else as_text(describe(report)))
