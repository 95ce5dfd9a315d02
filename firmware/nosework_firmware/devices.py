"""All that the firmware asks of its hardware, in integers."""

from array import array

from nosework_firmware.links import Link
from nosework_firmware.store import Folder
from nosework_protocol import codec

NO_READING = -1
SILENT = -0x20000000  # a gyro's answer when it has none


class Devices:
    """A board with nothing fitted. `boards.wiring` overrides what a real one has."""

    def __init__(self, storage: Folder) -> None:
        self.storage = storage
        self.links: list[Link] = []
        self.robot = 1
        self.node = codec.NODE_NOSE
        self.has = 0
        self.seed = 0  # 30 bits that differ at each boot
        self.firmware_hash = 0
        self.crashed = False

    def read_gas(self, counts: "array[int]") -> None:
        """Six readings from 0 to 65535, or NO_READING."""
        for sensor in range(6):
            counts[sensor] = NO_READING

    def read_gyro(self) -> int:
        """The yaw rate in 0.1 mrad/s."""
        return SILENT

    def read_encoder(self, side: int) -> int:
        """Ticks, of which only the lowest 16 bits count. Side 0 is the left."""
        return 0

    def read_battery(self) -> int:
        """Millivolts."""
        return 0

    def read_switches(self) -> int:
        return 0

    def read_anemometer(self) -> int:
        """The next byte, 0 in place of lost ones, or NO_READING."""
        return NO_READING

    def set_fans(self, inhale: int, exhale: int) -> None:
        """Duties from 0 to 1000."""

    def set_tracks(self, left: int, right: int) -> None:
        """Duties from -1000 to 1000."""

    def feed_watchdog(self) -> None:
        pass

    def reset(self, maintenance: bool) -> None:
        pass
