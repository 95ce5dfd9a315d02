"""The microcontroller's own ADC, oversampled."""

from array import array

from machine import ADC

_SAMPLES = 8


def read_settled(adc: ADC) -> int:
    # The sampling capacitor still holds some of the last channel's charge.
    adc.read_u16()
    total = 0
    for _ in range(_SAMPLES):
        total += adc.read_u16()
    return total // _SAMPLES


class AdcGas:
    def __init__(self, adcs: "list[ADC]") -> None:
        self._adcs = adcs

    def read(self, counts: "array[int]") -> None:
        for sensor in range(6):
            counts[sensor] = read_settled(self._adcs[sensor])
