"""The yaw gyro of an MPU-6050."""

from machine import I2C

from nosework_firmware.devices import SILENT

_CONFIG = 0x1A
_GYRO_CONFIG = 0x1B
_GYRO_ZOUT_H = 0x47
_PWR_MGMT_1 = 0x6B
_AWAKE_ON_GYRO_CLOCK = b"\x01"
_LOW_PASS_42_HZ = b"\x03"
_RANGE_500_DEGREES = b"\x08"
_READS_A_CHECK = 20


class Mpu6050:
    def __init__(self, i2c: I2C, address: int) -> None:
        self._i2c = i2c
        self._address = address
        self._byte = bytearray(1)
        self._word = bytearray(2)
        self._reads = 0

    def read(self) -> int:
        """In 0.1 mrad/s, counter-clockwise when the chip faces up."""
        i2c, address, word = self._i2c, self._address, self._word
        try:
            if self._reads == 0:
                # After a brown-out it still answers, but is asleep and reads zero.
                i2c.readfrom_mem_into(address, _GYRO_CONFIG, self._byte)
                if self._byte[0] != _RANGE_500_DEGREES[0]:
                    i2c.writeto_mem(address, _PWR_MGMT_1, _AWAKE_ON_GYRO_CLOCK)
                    i2c.writeto_mem(address, _CONFIG, _LOW_PASS_42_HZ)
                    i2c.writeto_mem(address, _GYRO_CONFIG, _RANGE_500_DEGREES)
                    return SILENT
            i2c.readfrom_mem_into(address, _GYRO_ZOUT_H, word)
        except OSError:
            self._reads = 0
            return SILENT
        self._reads = (self._reads + 1) % _READS_A_CHECK
        steps = ((word[0] << 8 | word[1]) ^ 0x8000) - 0x8000
        return (steps * 10914 + 2048) >> 12  # 65.5 steps are a degree a second.
