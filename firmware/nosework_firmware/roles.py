"""The two small nodes of a three-node robot."""

from nosework_firmware.devices import SILENT, Devices
from nosework_firmware.links import Link
from nosework_firmware.node import Node
from nosework_protocol import codec
from nosework_protocol.framing import Packet

_IMU_MS = 10


class ImuNode(Node):
    """Puts the gyro on the bus. When the gyro is silent so is it, and the nose notices."""

    def __init__(self, devices: Devices) -> None:
        super().__init__(devices)
        self._due_in_ms = 0

    def act(self, elapsed_ms: int) -> None:
        self._due_in_ms -= elapsed_ms
        if self._due_in_ms <= 0:
            self._due_in_ms = _IMU_MS
            rate = self.board.read_gyro()
            if rate != SILENT:
                self.send(codec.pack_imu(self.packet, rate))


class Gateway(Node):
    """Carries the host's frames to the bus and the robots' back. It never makes a heartbeat."""

    def route(self, packet: Packet, link: Link) -> None:
        kind = packet.id >> 5
        from_host = packet.id & 3 == codec.NODE_HOST
        if from_host != link.is_bus and kind != codec.IMU:
            for other in self.board.links:
                if other.is_bus == from_host:
                    other.send(packet, kind <= codec.STATUS)
        super().route(packet, link)
