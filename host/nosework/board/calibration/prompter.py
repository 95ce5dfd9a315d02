"""The person at the keyboard."""

import re
import sys

from nosework.core.errors import NoseworkError

_UNITS: dict[str, dict[str, float]] = {
    "m": {"": 1, "m": 1, "cm": 0.01, "mm": 0.001},
    "degrees": {"": 1, "degrees": 1, "deg": 1, "°": 1},
}


def _drop_typed_ahead() -> None:
    """A stray Enter must not answer a prompt that sets the robot moving."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    elif sys.stdin.isatty():
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)


def _answer(prompt: str) -> str:
    _drop_typed_ahead()
    try:
        return input(prompt).strip().lower()
    except EOFError:
        raise NoseworkError("Calibration asks questions. Run it in a terminal.") from None


class Prompter:
    def tell(self, text: str) -> None:
        print(f"  {text}", flush=True)

    def prepare(self, cue: str, text: str) -> None:
        _answer(f"{text} Press Enter. ")

    def confirm(self, cue: str, question: str) -> bool:
        while (answer := _answer(f"{question} [y/n] ")) not in ("y", "yes", "n", "no"):
            pass
        return answer.startswith("y")

    def measure(self, cue: str, question: str, unit: str, lowest: float, highest: float) -> float:
        while True:
            typed = re.fullmatch(r"(\d*[.,]?\d+)\s*(\S*)", _answer(f"{question} [{unit}] "))
            if typed and typed[2] in _UNITS[unit]:
                value = float(typed[1].replace(",", ".")) * _UNITS[unit][typed[2]]
                if lowest <= value <= highest:
                    return value
            print(f"  Give a number from {lowest:g} to {highest:g} {unit}.")
