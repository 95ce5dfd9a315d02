"""Frames over any interface of python-can."""

import ast
import errno
from collections.abc import Iterable
from typing import Any

import can

from nosework.core.errors import NoseworkError
from nosework.link.address import Address
from nosework.link.base import Link, LinkStats
from nosework.link.connection import STALE_S, Connection
from nosework.link.port import explain_port, ports_here
from nosework.link.slcan import BufferedSlcan
from nosework.link.wire.frames import Frame

BITRATE = 500_000
# A bus that never pauses must not hold the caller's loop.
_MOST_PER_READ = 4096
# python-can has one error for a full buffer and for a dead adapter; only time tells them apart.
_MOST_REFUSALS = 2000


class _Device:
    def __init__(self, bus: can.BusABC, stats: LinkStats) -> None:
        self._bus, self._stats = bus, stats
        self._refusals = 0

    def read(self) -> list[Frame]:
        frames = []
        for _ in range(_MOST_PER_READ):
            try:
                message = self._bus.recv(0)
            except (ValueError, IndexError):
                self._stats.garbled += 1
                continue
            if message is None:
                break
            self._stats.bytes_in += len(message.data)
            if message.is_extended_id or message.is_remote_frame or message.is_fd:
                continue  # some other device's: robots send none of these
            identifier, data = message.arbitration_id, bytes(message.data)
            if message.is_error_frame or len(data) != message.dlc or len(data) > 8:
                self._stats.garbled += 1
            elif 0 <= identifier < 0x800:
                frames.append(Frame(identifier, data))
            else:
                self._stats.garbled += 1
        return frames

    def write(self, item: Frame) -> bool:
        message = can.Message(arbitration_id=item.id, data=item.data, is_extended_id=False)
        try:
            self._bus.send(message, STALE_S)
        except can.CanError:
            self._refusals += 1
            if self._refusals > _MOST_REFUSALS:
                raise
            return False
        self._refusals = 0
        return True

    def close(self) -> None:
        self._bus.shutdown()


def _literal(text: str) -> object:
    try:
        return ast.literal_eval(text.capitalize() if text in ("true", "false") else text)
    except (ValueError, SyntaxError):
        return text


class CanLink(Link):
    def __init__(self, address: Address) -> None:
        super().__init__(address.uri)
        self._interface, _, self._channel = address.target.partition("/")
        if self._interface not in can.VALID_INTERFACES or not self._channel:
            raise NoseworkError(
                f"{self.name}: write can://INTERFACE/CHANNEL, such as can://socketcan/can0. "
                f"Interfaces: {', '.join(sorted(can.VALID_INTERFACES))}."
            )
        self._options: dict[str, Any] = {
            name: _literal(text) for name, text in address.options.items()
        }
        self._options["bitrate"] = address.whole_number("bitrate", BITRATE)
        try:
            self._connection = Connection[Frame](self._open, self.stats)
        except Exception as error:  # each vendor's driver has errors of its own
            raise self._explain(error) from None

    def _open(self) -> _Device:
        if self._interface == "slcan":
            return _Device(BufferedSlcan(self._channel, **self._options), self.stats)
        channel = int(self._channel) if self._channel.isdecimal() else self._channel
        return _Device(can.Bus(channel, self._interface, **self._options), self.stats)

    def _explain(self, error: Exception) -> NoseworkError:
        if self._interface == "slcan" and isinstance(error.__cause__, OSError):
            return explain_port(self._channel, error.__cause__)
        remedy = "Check that the adapter is plugged in and that its driver is installed."
        if self._interface == "socketcan" and getattr(error, "errno", 0) == errno.ENODEV:
            remedy = "List the channels with `ip link show type can`."
        return NoseworkError(f"{self.name}: cannot be opened ({error}). {remedy}")

    @property
    def connected(self) -> bool:  # type: ignore[override]
        return self._connection.failure is None

    def receive(self) -> list[Frame]:
        frames = self._connection.read()
        self.stats.received += len(frames)
        return frames

    def send(self, frames: Iterable[Frame]) -> None:
        self._connection.write(frames)

    def close(self) -> None:
        self._connection.close()

    def diagnosis(self) -> str:
        bitrate = self._options["bitrate"]
        if self.stats.received and self.connected:
            return f"{self.name}: frames arrived, but the robot does not answer. Check its number."
        if self.connected:
            cause = (
                f"no frames arrive. Check that the robot is on, that the bus runs at {bitrate} "
                "bit/s, and that it has 120 ohms at each end."
            )
        else:
            cause = f"the adapter has gone ({self._connection.failure}). Plug it in again."
        if self._interface == "socketcan":
            cause += f" Bring it up: sudo ip link set {self._channel} up type can bitrate {bitrate}"
        elif self._interface == "slcan":
            cause += f" {ports_here()}"
        return f"{self.name}: {cause}"
