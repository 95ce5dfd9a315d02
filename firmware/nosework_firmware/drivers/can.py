"""A link over `machine.CAN`, with the queue and the recovery that it leaves to its user."""

from array import array

from machine import CAN

from nosework_firmware.links import Link
from nosework_protocol.framing import Packet

BIT_RATE = 500_000
_QUEUE_SIZE = 32
_TELEMETRY_ROOM = 20
# A Teensy that listens, such as the gateway, holds only six frames between two of its steps.
_FRAMES_A_FLUSH = 4
# With no other node to acknowledge it, a frame waits for ever. After this long it is stale.
_STUCK_MS = 250


class CanLink(Link):
    is_bus = True

    def __init__(self, can: CAN, filters: "tuple[tuple[int, int, int], ...] | None") -> None:
        self._can = can
        self.went_bus_off = False
        can.set_filters(filters)
        self._result: list = [0, memoryview(bytearray(8)), 0, 0]
        self._ids = array("H", bytes(2 * _QUEUE_SIZE))
        self._sizes = bytearray(_QUEUE_SIZE)
        self._payloads = bytearray(8 * _QUEUE_SIZE)
        self._first = self._queued = self._stuck_ms = self._errors = 0
        # `send` takes its length from the buffer, and slicing one would allocate.
        self._data = bytearray(8)
        self._views = [memoryview(self._data)[:size] for size in range(9)]

    def receive(self, packet: Packet) -> bool:
        result = self._result
        for _ in range(_QUEUE_SIZE):
            if not self._can.recv(result):
                break
            if result[3]:
                self._errors = (self._errors + 1) & 0xFFFF
            if not result[2] & (CAN.FLAG_EXT_ID | CAN.FLAG_RTR):
                data = result[1]
                packet.id, packet.size = result[0], len(data)
                for index in range(packet.size):
                    packet.data[index] = data[index]
                return True
        return False

    def send(self, packet: Packet, urgent: bool) -> None:
        if self._queued < (_QUEUE_SIZE if urgent else _TELEMETRY_ROOM):
            slot = (self._first + self._queued) % _QUEUE_SIZE
            self._ids[slot], self._sizes[slot] = packet.id, packet.size
            for index in range(packet.size):
                self._payloads[8 * slot + index] = packet.data[index]
            self._queued += 1

    def flush(self, elapsed_ms: int) -> None:
        bus_off = self._can.state() == CAN.STATE_BUS_OFF
        self.went_bus_off |= bus_off
        if not bus_off:
            self._send_queued()
        if bus_off or self._queued:
            self._stuck_ms += min(elapsed_ms, _STUCK_MS)
            if self._stuck_ms >= _STUCK_MS:
                self._can.restart()  # It also drops the frames that the controller holds.
                self._queued = self._stuck_ms = 0

    def _send_queued(self) -> None:
        for _ in range(min(self._queued, _FRAMES_A_FLUSH)):
            slot = self._first
            for index in range(self._sizes[slot]):
                self._data[index] = self._payloads[8 * slot + index]
            try:
                if self._can.send(self._ids[slot], self._views[self._sizes[slot]]) is None:
                    return
            except OSError:  # It went bus-off since `flush` looked.
                return
            self._first = (self._first + 1) % _QUEUE_SIZE
            self._queued -= 1
            self._stuck_ms = 0

    def errors(self) -> int:
        return self._errors
