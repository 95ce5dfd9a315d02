"""Switches, fan tachometers and the anemometer's serial line."""

from machine import UART, Pin

from nosework_firmware.devices import NO_READING

# Older bytes than these would tell of wind that has passed.
_LONGEST_BACKLOG = 200


class Switch:
    """One between a pin and ground. `bit` is what it gives while the pin is at `active_level`."""

    def __init__(self, pin: "int | str", active_level: int, bit: int) -> None:
        self._pin = Pin(pin, Pin.IN, Pin.PULL_UP)
        self._active_level = active_level
        self._bit = bit

    def read(self) -> int:
        return self._bit if self._pin.value() == self._active_level else 0


class Tachometer(Switch):
    """A fan's open-collector output. Any change since the last look means that it turns."""

    def read(self) -> int:
        changed = super().read()
        if changed:
            self._active_level ^= 1
        return changed


class ByteReader:
    def __init__(self, uart: UART) -> None:
        self._uart = uart
        self._buffer = bytearray(_LONGEST_BACKLOG)

    def read(self) -> int:
        waiting = self._uart.any()
        if not waiting:
            return NO_READING
        if waiting > _LONGEST_BACKLOG:
            self._uart.readinto(self._buffer, _LONGEST_BACKLOG)
            return 0
        return self._buffer[0] if self._uart.readinto(self._buffer, 1) else NO_READING
