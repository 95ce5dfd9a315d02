"""`nosework flash`."""

from typing import Annotated

import typer


def command(
    port: Annotated[
        str | None,
        typer.Argument(metavar="[PORT]", help="The board's USB port, if there are several."),
    ] = None,
    board: Annotated[
        str | None,
        typer.Option(help="A built-in board or a board file. Default: the pins that it has."),
    ] = None,
    robot: Annotated[int | None, typer.Option(help="Its number on a shared link, 1 to 7.")] = None,
) -> None:
    """Put the firmware on a board that has MicroPython. Its calibration and program stay.

    Example: nosework flash /dev/ttyACM0 --board my_robot.py
    """
    from nosework.board.flashing.flash import flash

    flash(port, board, robot, print)
