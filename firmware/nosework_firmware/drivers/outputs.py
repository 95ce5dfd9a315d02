"""Fans and H-bridges on PWM. Duties are in thousandths."""

from machine import PWM, Pin

# What four-wire fans ask for. Bridges get the same, since neighbouring pins share a counter.
_HZ = 25_000
_FULL = 65535


def _pwm(name: "int | str") -> PWM:
    return PWM(Pin(name, Pin.OUT, value=0), freq=_HZ, duty_u16=0)


class Fan:
    def __init__(self, pin: "int | str") -> None:
        self._pwm = _pwm(pin)
        self._duty = 0

    def set(self, duty: int) -> None:
        if duty != self._duty:
            self._pwm.duty_u16(duty * _FULL // 1000)
            self._duty = duty


class HBridge:
    """A bridge with two inputs, such as the DRV8833: both low coasts, and both high brakes.

    It alternates between driving and braking, which keeps speed nearly proportional to duty.
    """

    def __init__(self, forward: "int | str", reverse: "int | str") -> None:
        self._forward = _pwm(forward)
        self._reverse = _pwm(reverse)
        self._duty = 0

    def set(self, duty: int) -> None:
        if duty == self._duty:
            return
        braking = _FULL - abs(duty) * _FULL // 1000
        self._duty = 1001  # so that, if a write fails, the next call makes both again
        self._forward.duty_u16(_FULL if duty > 0 else braking if duty else 0)
        self._reverse.duty_u16(_FULL if duty < 0 else braking if duty else 0)
        self._duty = duty
