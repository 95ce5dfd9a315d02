"""Checks where results will go, before the work of making them."""

import os
from collections.abc import Sequence
from pathlib import Path

from nosework.core.errors import NoseworkError

_PICTURES = (".svg", ".pdf", ".png")


def check_output(path: Path | None, *, inputs: Sequence[str] = (), picture: bool = False) -> None:
    """Also makes the file's folder."""
    if path is None:
        return
    if path.is_dir():
        raise NoseworkError(f"{path} is a folder. Give the name of a file.")
    if picture and path.suffix not in _PICTURES:
        raise NoseworkError(f"{path}: end a picture's name with one of {', '.join(_PICTURES)}.")
    if os.path.realpath(path) in map(os.path.realpath, inputs):
        raise NoseworkError(f"{path} is also an input. Give the result another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise NoseworkError(f"{path.parent}: cannot write here. Choose another folder.")
