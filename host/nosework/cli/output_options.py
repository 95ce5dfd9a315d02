"""What the commands that write files share."""

from pathlib import Path
from typing import Annotated

import typer

from nosework.core.errors import NoseworkError
from nosework.core.outputs import Inputs, Outputs

PICTURES = (".svg", ".pdf", ".png")
FORCE = "Replace files that nosework did not write, or that were edited. Never an input."

Force = Annotated[bool, typer.Option("--force", help=FORCE)]


def picture_file(path: Path, inputs: Inputs, *, force: bool) -> Outputs:
    if path.suffix not in PICTURES:
        raise NoseworkError(f"{path}: end a picture's name with one of {', '.join(PICTURES)}.")
    return Outputs.file(path, inputs, force=force)
