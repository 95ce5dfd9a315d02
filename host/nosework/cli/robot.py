"""What the commands that talk to one robot share."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from nosework.board.conversation import Conversation

LinkArgument = Annotated[
    str,
    typer.Argument(
        metavar="LINK", help="Such as serial:///dev/ttyACM0 or can://slcan//dev/ttyACM0."
    ),
]
RobotOption = Annotated[
    int | None, typer.Option(min=1, max=7, help="Its number, if several share the link.")
]


@contextmanager
def talking_to(
    uri: str, robot: int | None, simulated_too: bool = False
) -> Iterator["Conversation"]:
    """A `sim://` robot ends with the command, so it serves only those that change nothing."""
    from nosework.board.conversation import Conversation
    from nosework.board.discovery import find_robots
    from nosework.bridge import Bridge
    from nosework.link.uri import open_link, parse

    with ExitStack() as stack:
        if simulated_too and parse(uri).scheme == "sim":
            from nosework.run.options import RunOptions
            from nosework.run.simulated import open_simulated

            link = open_simulated(uri, RunOptions(), 0, stack)[0]
        else:
            link = stack.enter_context(open_link(uri))
        [(_, number)] = find_robots([link], [robot] if robot else [])
        yield Conversation(link, Bridge(number))
