"""The live map and the page, each in a process that cannot disturb the run or outlive it."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from nosework.core.errors import NoseworkError
from nosework.core.gas_map import GasMap
from nosework.runlog.orders import Order

POLL_SECONDS = 0.01
BUSY_FILE_SECONDS = 10.0
REST_A_SAVE = 20
RESTARTS = 3
ENDING_SECONDS = 2.0  # a process that waits on a dead disk may not even die


class Notice(NamedTuple):
    """For the terminal alone and never the log, as one of them holds the page's token."""

    text: str
    refusal: bool = False  # starting the child again would not help


Send = Callable[[Order | Notice], None]


class Child:
    """Runs `work(send, *arguments)`, and again if it dies. It catches up from the log."""

    def __init__(self, name: str, work: Callable[..., None], *arguments: Any) -> None:
        self._name, self._work, self._arguments = name, work, arguments
        self._restarts = RESTARTS
        self._start()

    def messages(self) -> list[Order | Notice]:
        """What the child has sent, and notes about its health. Never waits."""
        messages = []
        try:
            while not self._pipe.closed and self._pipe.poll():
                messages.append(message := self._pipe.recv())
                if isinstance(message, Notice) and message.refusal:
                    self._restarts = 0
        except (EOFError, OSError):
            self._pipe.close()
            again = self._restarts > 0
            fate = "is starting again" if again else "is left off"
            messages.append(Notice(f"The {self._name} ended and {fate}. The run goes on."))
            if again:
                self._restarts -= 1
                self._start()
        return messages

    def end(self) -> None:
        self.process.kill()
        self.process.join(ENDING_SECONDS)
        self._pipe.close()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe(duplex=False)
        arguments = (theirs, self._work, *self._arguments)
        self.process = context.Process(target=_child_main, args=arguments, daemon=True)
        # Inherited, so that Ctrl-C reaches only the run, even while the child is starting.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self.process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
            theirs.close()


def _child_main(pipe: Connection, work: Callable[..., None], *arguments: Any) -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows does not hand that down
    threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        work(pipe.send, *arguments)
    except (NoseworkError, OSError) as error:  # would only happen again
        pipe.send(Notice(str(error), refusal=True))


def keep_map(send: Send, folder: Path) -> None:
    from nosework.run.live_map import LogMapper

    if hasattr(os, "nice"):
        os.nice(5)
    for gas_map in LogMapper(folder).follow():
        began = time.monotonic()
        if gas_map:
            save_when_free(gas_map, folder / "map.npz")
        # A large map is slow to save and to draw, and the solver needs most of the time.
        time.sleep(POLL_SECONDS + REST_A_SAVE * (time.monotonic() - began))


def save_when_free(gas_map: GasMap, path: Path) -> None:
    """Windows cannot replace a file while another process, such as the page's, is reading it."""
    deadline = time.monotonic() + BUSY_FILE_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return gas_map.save(path)
        time.sleep(POLL_SECONDS)
    return gas_map.save(path)


def serve_page(send: Send, folder: Path, host: str, port: int) -> None:
    from nosework.view.page.live import serve

    serve(folder, send, lambda url: send(Notice(f"Live page: {url}")), host, port)
