"""The USB serial port, made to look like a UART. It takes the port from the REPL."""

import select
import sys

import micropython


class UsbPort:
    """A byte at a time, since a longer read or write may wait for the computer."""

    def __init__(self) -> None:
        # Otherwise the byte 3, which any frame may hold, would raise KeyboardInterrupt.
        micropython.kbd_intr(-1)
        self._input, self._output = sys.stdin.buffer, sys.stdout.buffer
        self._readable, self._writable = select.poll(), select.poll()
        self._readable.register(sys.stdin, select.POLLIN)
        self._writable.register(sys.stdout, select.POLLOUT)
        self._byte = bytearray(1)

    def any(self) -> int:
        return 256 if _ready(self._readable, select.POLLIN) else 0

    def readinto(self, buffer: bytearray, size: int) -> int:
        for index in range(size):
            if not _ready(self._readable, select.POLLIN) or not self._input.readinto(self._byte):
                return index
            buffer[index] = self._byte[0]
        return size

    def txdone(self) -> bool:
        return True

    def write(self, buffer: bytearray, size: int) -> None:
        """What does not fit is dropped: a computer that is not reading must not stall the robot."""
        for index in range(size):
            if not _ready(self._writable, select.POLLOUT):
                return
            self._byte[0] = buffer[index]
            self._output.write(self._byte)


def _ready(poller: "select.poll", event: int) -> bool:
    for entry in poller.ipoll(0):  # Unlike `poll`, it does not allocate.
        return entry[1] & event != 0
    return False
