"""What a board's main.py runs."""

import gc
import io
import sys
import time

from nosework_firmware.boards import wiring
from nosework_firmware.store import Folder

_STEP_MS = 5


def main(pins: object, firmware_hash: int = 0, root: str = "nosework") -> None:
    """Run until a reset. A maintenance boot returns at once, to the REPL, with no watchdog."""
    storage = Folder(root)
    if storage.read(wiring.RESTART_FILE) == wiring.MAINTENANCE:
        storage.write(wiring.RESTART_FILE, wiring.ASKED)
        return
    gc.collect()
    node = wiring.build(pins, root, firmware_hash)
    try:
        while True:
            started = time.ticks_ms()
            node.step(started & 0x3FFFFFFF)  # type: ignore[operator]
            time.sleep_ms(max(0, _STEP_MS - time.ticks_diff(time.ticks_ms(), started)))
    except Exception as error:
        node.halt()
        trace = io.StringIO()
        sys.print_exception(error, trace)
        storage.write("crash.txt", trace.getvalue().encode())
        assert isinstance(node.board, wiring.Board)
        node.board.restart(wiring.CRASHED)
    finally:
        node.halt()
