"""Copies the firmware to a board whose main.py is parked, and keeps whatever is the user's."""

import hashlib
from collections.abc import Callable
from itertools import count
from pathlib import PurePosixPath

from nosework.board.board_file import BOARD_PACKAGES
from nosework.board.flashing import image
from nosework.board.flashing.repl import Repl
from nosework.core.errors import NoseworkError

Say = Callable[[str], None]

PARKED = "main.py.parked"
_HASHES = """\
import hashlib, os
def walk(path):
    if os.stat(path)[0] & 0x4000:
        for name in os.listdir(path):
            yield from walk(path + "/" + name)
        return
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(512):
            digest.update(block)
    yield path, digest.digest()
print(repr([pair for top in os.listdir() if top in %r for pair in walk(top)]))"""
_MAKE_FOLDERS = """\
import os
for folder in %r:
    try:
        os.mkdir(folder)
    except OSError:
        pass"""


def _names(repl: Repl) -> list[str]:
    return repl.run("import os\nprint(repr(os.listdir()))")


def _hashes(repl: Repl) -> dict[str, bytes]:
    return dict(repl.run(_HASHES % ((*BOARD_PACKAGES, "board.py", "main.new"),)))


def _back_up(repl: Repl, path: str, original: str, say: Say) -> None:
    names = _names(repl)
    stem = original.replace("/", "-")
    backup = next(name for n in count(1) if (name := f"{stem}.bak{n}") not in names)
    repl.run(f"import os\nos.rename({path!r}, {backup!r})")
    say(f"Kept the board's {original} as {backup}.")


def install(repl: Repl, files: dict[str, bytes], say: Say) -> None:
    files = files | {"main.new": image.main_py()}
    wanted = {path: hashlib.sha256(content).digest() for path, content in files.items()}
    for name in _names(repl):
        if name in ("board.py", "main.new") or name.startswith(PARKED):
            if not image.is_ours(repl.read(name)):
                _back_up(repl, name, "main.py" if name.startswith(PARKED) else name, say)
            elif name.startswith(PARKED):
                repl.run(f"import os\nos.remove({name!r})")
    present = _hashes(repl)
    # A module left over could be imported in place of a new one.
    for path in present.keys() - wanted.keys():
        if path.endswith(".mpy"):
            repl.run(f"import os\nos.remove({path!r})")
        else:
            _back_up(repl, path, path, say)

    folders = {str(folder) for path in files for folder in PurePosixPath(path).parents} - {"."}
    repl.run(_MAKE_FOLDERS % (sorted(folders | {"nosework"}),))
    changed = [path for path in files if present.get(path) != wanted[path]]
    for path in changed:
        repl.write("nosework/flash.tmp", files[path])
        repl.run(f"import os\nos.rename('nosework/flash.tmp', {path!r})")
    if wrong := sorted(path for path, _ in _hashes(repl).items() ^ wanted.items()):
        raise NoseworkError(
            f"{wrong[0]} differs on the board after copying, so the firmware was not started. "
            "Check the cable, and flash again."
        )
    say(f"Copied {len(changed)} files, and verified all {len(files)}.")
    # The Pico takes any reset for its watchdog's, unless this file says otherwise.
    repl.write("nosework/restart", b"asked")
    repl.run("import os\nos.rename('main.new', 'main.py')")
