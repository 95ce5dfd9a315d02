"""python-can's slcan driver, made to keep up with a full bus and to outlive line noise.

The stock driver makes two system calls for each byte, and one byte that is not UTF-8 stays in its
buffer and fails every later read.
"""

import re
from collections import deque
from typing import Any

from can import Message
from can.interfaces.slcan import slcanBus

from nosework.link.port import hold_modem_lines, read_waiting, write_timeout

# An adapter answers a command with a bare return, or with a bell if it refuses.
_LINE_END = re.compile(r"[\r\n\a]")
_LONGEST_LINE = 160


class BufferedSlcan(slcanBus):
    """For polling only: `recv` takes no notice of its timeout."""

    def __init__(self, channel: str, sleep_after_open: float = 0, **options: Any) -> None:
        self._lines: deque[str] = deque()
        self._partial = ""
        options["timeout"] = 0
        super().__init__(channel, sleep_after_open=sleep_after_open, **options)
        hold_modem_lines(self.serialPortOrig)

    def _read(self, timeout: float | None) -> str | None:
        if not self._lines:
            text = self._partial + read_waiting(self.serialPortOrig).decode("latin-1")
            *lines, partial = _LINE_END.split(text)
            self._partial = partial[-_LONGEST_LINE:]
            # z and Z acknowledge a frame that was sent.
            self._lines.extend(line for line in lines if line not in ("", "z", "Z"))
        if not self._lines:
            return None
        line = self._lines.popleft()
        # Four more digits are the adapter's timestamp. Any other length is two lines run together.
        if line[0] not in "tTxrRdDbB" or (
            line[0] == "t" and len(line) - 2 * int(line[4]) not in (5, 9)
        ):
            raise ValueError(f"not a frame: {line!r}")
        return line

    def send(self, msg: Message, timeout: float | None = None) -> None:
        super().send(msg, write_timeout(self.serialPortOrig.port or ""))

    def _write(self, string: str) -> None:
        # Before the first command, which would close the adapter under whoever has it already.
        if not self.serialPortOrig.exclusive:
            self.serialPortOrig.exclusive = True
        # The stock driver also waits for the bytes to leave, with no time limit.
        self.serialPortOrig.write(string.encode() + self.LINE_TERMINATOR)

    def shutdown(self) -> None:
        try:
            super().shutdown()
        finally:
            self.serialPortOrig.close()
