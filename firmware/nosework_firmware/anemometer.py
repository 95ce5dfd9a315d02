"""Passes an anemometer's lines to the host, which has the one parser for them."""

from nosework_firmware.devices import NO_READING, Devices
from nosework_firmware.node import Node
from nosework_protocol import codec

_LONGEST_LINE = 192
_PART_SIZE = 6
# At most an eighth of a 57,600 baud radio.
_PART_MS = 20
_LINE_FEED = 10


class Relay:
    def __init__(self, node: Node, devices: Devices) -> None:
        self._node = node
        self._devices = devices
        self._line = bytearray(_LONGEST_LINE)
        self._size = self._number = self._wait_ms = 0
        self._part = -1  # to send next, or -1 while a line is being read
        self._spoilt = False

    def update(self, elapsed_ms: int) -> None:
        self._wait_ms = max(0, self._wait_ms - elapsed_ms)
        if self._part < 0:
            self._read()
        if self._part >= 0 and not self._wait_ms:
            self._wait_ms = _PART_MS
            self._send_part()

    def _read(self) -> None:
        line = self._line
        for _ in range(_LONGEST_LINE):
            byte = self._devices.read_anemometer()
            if byte == NO_READING:
                return
            if byte == 0 or self._size == _LONGEST_LINE:
                self._spoilt = True
            else:
                line[self._size] = byte
                self._size += 1
            if byte == _LINE_FEED:
                # Of NMEA's sentences, only $..MWV holds the wind.
                wanted = line[0] != 36 or (line[3] == 77 and line[4] == 87 and line[5] == 86)
                if wanted and not self._spoilt and self._size > 2:
                    self._part = 0
                    return
                self._size = 0
                self._spoilt = False

    def _send_part(self) -> None:
        packet = codec.pack_anemometer(self._node.packet, self._number, self._part)
        for offset in range(_PART_SIZE):
            at = self._part * _PART_SIZE + offset
            packet.data[codec.ANEMOMETER_TEXT_AT + offset] = (
                self._line[at] if at < self._size else 0
            )
        self._node.send(packet)
        self._part += 1
        if self._part * _PART_SIZE >= self._size:
            self._number = (self._number + 1) & 0xFF
            self._part = -1
            self._size = 0
