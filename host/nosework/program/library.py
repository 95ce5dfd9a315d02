"""Finds a program by its file or its built-in name."""

import codecs
from os import PathLike
from pathlib import Path

from nosework.core.errors import NoseworkError
from nosework.program.notation import MAX_CHARACTERS, parse_program
from nosework.program.primitives import ACTIONS
from nosework.program.tree import Program

_BUILT_IN = Path(__file__).with_name("built_in")


def built_in_names() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.tree"))


def load_program(source: str | PathLike[str]) -> Program:
    """Read a built-in name, a file, or a tree's own text, such as `progn2(Move, Turn45)`."""
    name = str(source)
    if name.lower() in built_in_names():
        return _read(_BUILT_IN / f"{name.lower()}.tree", name.lower())
    if ("(" in name or name in ACTIONS) and not _is_file(name):
        return parse_program(name, "tree")
    if not _is_file(name):
        raise NoseworkError(
            f"{name}: no such program. Give a file, or one of {', '.join(built_in_names())}."
        )
    return _read(Path(name), name)


def _is_file(name: str) -> bool:
    try:
        return Path(name).is_file()
    except OSError:  # a tree's text can be too long for a file's name
        return False


def _read(path: Path, name: str) -> Program:
    with path.open("rb") as file:
        data = file.read(4 * MAX_CHARACTERS + 4)
    # Windows PowerShell's `>` writes UTF-16.
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return parse_program(data.decode("utf-16" if wide else "utf-8-sig", "replace"), name)
