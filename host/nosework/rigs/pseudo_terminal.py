"""A pseudo-terminal, which other programs open as a serial port."""

import os
from contextlib import suppress
from pathlib import Path

from nosework.core.errors import NoseworkError


class PseudoTerminal:
    """Never blocks. Like a wire, it loses what nobody is there to read."""

    def __init__(self, folder: Path, name: str = "usb") -> None:
        if not hasattr(os, "openpty"):
            raise NoseworkError("This system has no pseudo-terminals. Use the link sim://WORLD.")
        import tty

        # The far end stays open here too, so that users of the port can come and go.
        self.fd, self._far_end = os.openpty()
        tty.setraw(self._far_end)
        os.set_blocking(self.fd, False)
        # mpremote never times out on a port whose name starts with /dev/pts/.
        self.port = folder / name
        self.port.symlink_to(os.ttyname(self._far_end))

    def read(self) -> bytes:
        with suppress(BlockingIOError):
            return os.read(self.fd, 65536)
        return b""

    def write(self, data: bytes) -> None:
        with suppress(BlockingIOError):
            os.write(self.fd, data)

    def close(self) -> None:
        self.port.unlink()
        os.close(self.fd)
        os.close(self._far_end)
