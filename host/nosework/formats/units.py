"""Units as people spell them, and their size in metres, seconds and radians."""

import math
import re
import unicodedata
from collections.abc import Mapping

import numpy as np

from nosework.core.errors import NoseworkError


def squash(text: str) -> str:
    """Only the letters and digits of a name or unit, in lower case."""
    text = unicodedata.normalize("NFKC", text.replace("º", "°")).lower()
    for sign, letters in (("°", "deg"), ("μ", "u"), ("ω", "ohm"), ("%", "percent")):
        text = text.replace(sign, letters)
    return re.sub(r"[\W_]", "", text)


def _sizes(spellings: dict[str, float]) -> dict[str, float]:
    return {name: size for names, size in spellings.items() for name in names.split()}


TIME = _sizes(
    {
        "s sec secs second seconds": 1,
        "ms msec msecs millis milliseconds": 1e-3,
        "us usec usecs micros microseconds": 1e-6,
        "ns nsec nsecs nanos nanoseconds": 1e-9,
        "min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d days": 86400,
    }
)
LENGTH = _sizes(
    {
        "m metre metres meter meters": 1,
        "cm centimetres centimeters": 0.01,
        "mm millimetres millimeters": 0.001,
        "km kilometres kilometers": 1000,
        "ft feet": 0.3048,
        "in inch inches": 0.0254,
    }
)
SPEED = _sizes(
    {
        "ms ms1 mps msec": 1,
        "cms cms1": 0.01,
        "mms mms1": 0.001,
        "kmh kmh1 kph kmph": 1 / 3.6,
        "kn kt kts knot knots": 1852 / 3600,
        "mph": 0.44704,
        "fts fps": 0.3048,
        "ftmin fpm": 0.00508,
    }
)
SPEED |= {  # spelt out, as in meters/second and feet per minute
    f"{length}{per}{time}": LENGTH[length] / TIME[time]
    for length in LENGTH
    for per in ("", "per")
    for time in ("s", "sec", "second", "min", "minute", "h", "hr", "hour")
}
ANGLE = _sizes({"rad radian radians": 1, "deg degree degrees": math.pi / 180})

_GAS_UNITS = "ppm ppb ppmv ppbv ppm·m mg/m³ µg/m³ % %LEL V mV A counts ohm kohm"
GAS = {squash(unit): unit for unit in _GAS_UNITS.split()} | {"ohms": "ohm", "kohms": "kohm"}
GAS |= {"umolmol": "ppm", "umolmol1": "ppm", "nmolmol": "ppb", "nmolmol1": "ppb"}
OLFACTION = {1: "V", 2: "A", 3: "ppm", 4: "ppb", 5: "ohm", 6: "ppm·m"}  # by `raw_units`
DAYS_OF_1970 = (25_569, 719_529)  # as spreadsheets and MATLAB count
TEMPERATURE = ("c", "degc", "k", "f", "degf", "celsius")


def size(unit: str, sizes: Mapping[str, float], kind: str, place: str) -> float:
    if squash(unit) not in sizes:
        usual = "m/s" if sizes is SPEED else next(iter(sizes))
        raise NoseworkError(
            f"{place}: the unit {unit!r} is not known. State one, such as --unit {kind}={usual}."
        )
    return sizes[squash(unit)]


def gas_unit(unit: str) -> str:
    """Our spelling of a usual unit, so that PPM and ppm are one; any other as it is."""
    return GAS.get(squash(unit), unit)


def is_resistance(unit: str) -> bool:
    return "ohm" in squash(unit) or squash(unit) in ("rsr0", "rsro")


def is_concentration(unit: str) -> bool:
    return squash(unit).startswith(("ppm", "ppb", "mg", "ug", "percent"))


def epoch_unit(times: np.ndarray) -> str:
    """The unit that puts stamps between 1973 and 5138, or seconds for any smaller number."""
    sizes = abs(times[np.isfinite(times)])
    largest = np.quantile(sizes, 0.98, method="lower") if len(sizes) else 0  # but for garbled ones
    return next((u for u in ("ns", "us", "ms") if largest * TIME[u] > 1e8), "s")


def day_of_1970(times: np.ndarray) -> int | None:
    """The zero of numbers that are a spreadsheet's or MATLAB's dates of this century, if they are.

    Seconds can fall in the same range, but would be moments at hundreds of hertz.
    """
    times = times[np.isfinite(times)]
    if len(times) < 2 or not 0 < np.ptp(times) < min(30, 0.005 * len(times)):
        return None
    return next((zero for zero in DAYS_OF_1970 if 10_957 <= times[0] - zero <= 47_481), None)


def angle_unit(angles: np.ndarray, travel: np.ndarray | None = None) -> str:
    """Radians, unless the angles go further than a full turn.

    A robot's yaw may wind up lap by lap, so it is radians if it then follows `travel`, the steps
    between its rows as complex numbers.
    """
    if np.fmax.reduce(abs(angles), initial=0) <= math.tau + 0.02:
        return "rad"
    if travel is None:
        return "deg"
    rad, deg = (
        np.nansum(travel * np.exp(-1j * ANGLE[u] * angles[1:])).real for u in ("rad", "deg")
    )
    return "rad" if rad > max(deg, 0.7 * np.nansum(abs(travel))) else "deg"
