"""The files that a flashed board holds."""

import subprocess
import tempfile
import zlib
from pathlib import Path

import mpy_cross

from nosework.board.board_file import Pins, firmware_hash, firmware_sources
from nosework.core.errors import NoseworkError

_MARK = b"# Written by nosework flash: %08x\n"


def compile_firmware() -> dict[str, bytes]:
    """Each module as .mpy, by its path on the board."""
    compiled = {}
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "module.mpy")
        for name, source in firmware_sources().items():
            arguments = ("-s", name, "-o", str(output), str(source))
            process = mpy_cross.run(*arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            printed = process.communicate()[0].decode(errors="replace").strip()
            if process.returncode:
                raise NoseworkError(f"{source}: MicroPython cannot compile it. Mend it.\n{printed}")
            compiled[name.removesuffix(".py") + ".mpy"] = output.read_bytes()
    return compiled


def _marked(text: str) -> bytes:
    body = text.encode()
    return _MARK % zlib.crc32(body) + body


def is_ours(content: bytes) -> bool:
    """Whether we wrote this file, and nobody has edited it since."""
    mark, newline, body = content.partition(b"\n")
    return mark + newline == _MARK % zlib.crc32(body)


def board_py(pins: Pins) -> bytes:
    return _marked("".join(f"{name} = {value!r}\n" for name, value in pins.items()))


def main_py() -> bytes:
    return _marked(
        "import board\nfrom nosework_firmware.boot import main\n\n"
        f"main(board, 0x{firmware_hash():08x})\n"
    )
