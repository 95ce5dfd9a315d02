"""What a link is, and the serial one that radios and USB share."""

from nosework_protocol.framing import MAX_WIRE_SIZE, Decoder, Packet, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BUFFER_SIZE = 384
# Telemetry fills no more than this, so an answer always fits, and waits 40 ms at 57,600 baud.
_TELEMETRY_ROOM = 224
_READ_SIZE = 256


class Link:
    """Frames are queued by `send`, and leave in `flush`."""

    is_bus = False
    went_bus_off = False

    def receive(self, packet: Packet) -> bool:
        raise NotImplementedError

    def send(self, packet: Packet, urgent: bool) -> None:
        """Queue a frame if there is room. There is less for those that are not urgent."""
        raise NotImplementedError

    def flush(self, elapsed_ms: int) -> None:
        raise NotImplementedError

    def errors(self) -> int:
        raise NotImplementedError


class SerialLink(Link):
    """Frames over anything with a UART's `any`, `readinto`, `write` and `txdone`."""

    def __init__(self, uart: "Any") -> None:
        self._uart = uart
        self._decoder = Decoder()
        self._incoming = bytearray(_READ_SIZE)
        self._read = self._taken = 0
        self._may_read = True
        self._wire = bytearray(MAX_WIRE_SIZE)
        self._outgoing = bytearray(BUFFER_SIZE)
        self._queued = 0

    def receive(self, packet: Packet) -> bool:
        # One read a step, so that a flood of noise cannot hold the loop.
        if self._may_read and self._taken == self._read:
            self._may_read = False
            waiting = min(self._uart.any(), _READ_SIZE)
            self._read = waiting and (self._uart.readinto(self._incoming, waiting) or 0)
            self._taken = 0
        while self._taken < self._read:
            self._taken += 1
            if self._decoder.feed(self._incoming[self._taken - 1], packet):
                return True
        return False

    def send(self, packet: Packet, urgent: bool) -> None:
        queued, wire, outgoing = self._queued, self._wire, self._outgoing
        if queued + MAX_WIRE_SIZE <= (BUFFER_SIZE if urgent else _TELEMETRY_ROOM):
            size = encode(packet, wire)
            for index in range(size):
                outgoing[queued + index] = wire[index]
            self._queued = queued + size

    def flush(self, elapsed_ms: int) -> None:
        self._may_read = True
        # On the i.MX RT, a write waits for the one before it to finish.
        if self._queued and self._uart.txdone():
            self._uart.write(self._outgoing, self._queued)
            self._queued = 0

    def errors(self) -> int:
        return self._decoder.errors
