"""Joins the pins that a board file names to the world's signals."""

from array import array

from . import wires
from .chips import Ads1115, Mpu6050

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FULL_DUTY = 65535


class Circuit:
    def __init__(self, pins: "dict[str, Any]", inputs: array, outputs: array) -> None:
        self.pins, self.inputs, self.outputs = pins, inputs, outputs
        self.by_watchdog = False  # what caused the last reset
        self.ports: list[Any] = []  # CAN controllers and UARTs, once they are opened
        self.held_charge = 0  # on the ADC's sampling capacitor
        self.ticks = 0

        # Each output pin's place in `duties`, which starts low, as if pulled down.
        driven = [pin for pair in pins.get("TRACKS") or () for pin in pair]
        self.duty_places = {pin: place for place, pin in enumerate(driven)}
        self.duty_places.update({pin: 4 + fan for fan, pin in enumerate(pins.get("FANS") or ())})
        self.duties = [0] * 7  # the last is for pins that lead nowhere

        self.gas_places = {pin: wires.GAS + at for at, pin in enumerate(pins.get("GAS") or ())}
        self.chips: dict[int, Any] = {
            address: Ads1115(inputs, 3 * side)
            for side, address in enumerate(pins.get("ADS1115") or ())
        }
        if isinstance(pins.get("IMU"), int):
            self.chips[pins["IMU"]] = Mpu6050(inputs)
        self._chips = list(self.chips.values())

    def contact(self, pin: "int | str") -> "tuple[int, int]":
        """The bit of `SWITCHES` that this pin follows, and its level while that is clear."""
        tachometers = list(self.pins.get("TACHOMETERS") or ())
        if pin in tachometers:
            return wires.INHALE_TURNING << tachometers.index(pin), 1
        for name, bit, resting in (
            ("STOP_SWITCH", wires.STOP, 0),
            ("START_SWITCH", wires.START, 1),
            ("BUMPER", wires.BUMPER, 1),
        ):
            if self.pins.get(name) == pin:
                return bit, resting
        return 0, 1

    def take_in(self) -> None:
        inputs = self.inputs
        self.ticks ^= 1
        for port in self.ports:
            port.take_in(inputs)
        for chip in self._chips:
            if inputs[wires.CONDITIONS] & chip.silenced_by:
                chip.power_on()
            chip.advance(inputs[wires.ELAPSED_MS])

    def put_out(self) -> None:
        outputs, duties = self.outputs, self.duties
        for side in range(2):
            net = duties[2 * side] - duties[2 * side + 1]
            outputs[wires.TRACKS + side] = (net * 1000 + FULL_DUTY // 2) // FULL_DUTY
            outputs[wires.FANS + side] = (duties[4 + side] * 1000 + FULL_DUTY // 2) // FULL_DUTY
        for port in self.ports:
            port.put_out(outputs)


class BoardFile:
    """Stands for the module of a board's constants."""

    def __init__(self, pins: "dict[str, Any]") -> None:
        for name, value in pins.items():
            setattr(self, name, value)
