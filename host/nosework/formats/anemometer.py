"""The lines that anemometers send: NMEA 0183 MWV and VWR, Gill WindSonic and TriSonica."""

import math
import operator
import re
from functools import reduce

from nosework.formats.codes import FASTEST_WIND

_NUMBER = r"\d{1,5}(?:\.\d{0,9})?"
_SIGNED = rf"[+-]{_NUMBER}"
_MWV = re.compile(
    rf"\$(?P<checked>(?P<talker>\w\w)MWV,(?P<bearing>{_NUMBER})?,R,(?P<speed>{_NUMBER}),"
    r"(?P<unit>[MNKS])(?:,A|,00)?)(?:\*(?P<checksum>[0-9A-Fa-f]{2}))?$",
    re.ASCII,
)
_VWR = re.compile(
    rf"\$(?P<checked>(?P<talker>\w\w)VWR,(?P<bearing>{_NUMBER}),(?P<side>[LR]),(?:,[NM]?,){{0,2}}"
    rf"(?P<speed>{_NUMBER}),(?P<unit>[NMK])[\d.,MK]*)(?:\*(?P<checksum>[0-9A-Fa-f]{{2}}))?$",
    re.ASCII,
)
_GILL = re.compile(
    rf"\x02?(?P<checked>(?P<talker>[A-Z]),(?:(?P<bearing>{_NUMBER})?,(?P<speed>{_NUMBER})"
    rf"|(?P<north>{_SIGNED}),(?P<west>{_SIGNED})),(?P<unit>[MNPKF]),00,)"
    r"(?:\x03?(?P<checksum>[0-9A-Fa-f]{2}))?$",
    re.ASCII,
)
_TAGGED = re.compile(rf"(?<![^ ,])(S2|S|D|U|V|W) +(-?{_NUMBER})(?![^ ,])", re.ASCII)

_MILE_AN_HOUR = 0.44704
_METRES_A_SECOND = {
    "M": 1.0,
    "N": 1852 / 3600,
    "K": 1 / 3.6,
    "S": _MILE_AN_HOUR,  # in NMEA
    "P": _MILE_AN_HOUR,  # in Gill's format
    "F": 0.3048 / 60,
}

Wind = tuple[float, float]


class Anemometer:
    """Reads one instrument: the `talker` that is named, or else the first that is heard."""

    def __init__(self, talker: str = "") -> None:
        self.talker = talker

    def read(self, line: str) -> Wind | None:
        """The air's velocity towards the instrument's north mark and to the left of that.

        Any other line gives None, as does one that is damaged or that reports a fault.
        """
        line = line.strip("\r\n \0")
        match = _MWV.search(line) or _VWR.search(line) or _GILL.search(line)
        wind = self._checked(match) if match else _trisonica(line)
        return wind if wind and math.hypot(*wind) < FASTEST_WIND else None

    def _checked(self, match: re.Match[str]) -> Wind | None:
        checksum = reduce(operator.xor, match["checked"].encode())
        if match["checksum"] and int(match["checksum"], 16) != checksum:
            return None
        self.talker = self.talker or match["talker"]
        if match["talker"] != self.talker:
            return None
        scale = _METRES_A_SECOND[match["unit"]]
        if match["speed"] is None:
            return scale * float(match["north"]), scale * float(match["west"])
        if match["bearing"] is None:  # too calm to have a direction
            return 0.0, 0.0
        bearing = float(match["bearing"])
        to_port = match.groupdict().get("side") == "L"
        return _polar(scale * float(match["speed"]), 360 - bearing if to_port else bearing)


def _trisonica(line: str) -> Wind | None:
    """S is the speed in three dimensions, W its upward part and S2 its level part.

    U and V are the air's velocity towards the instrument's east and north.
    """
    texts = dict(_TAGGED.findall(line))
    values = {tag: float(text) for tag, text in texts.items()}
    if "D" not in texts and "U" in texts and "V" in texts:
        whole = len(texts["U"].lstrip("-")) == len(texts["V"].lstrip("-"))
        return (values["V"], -values["U"]) if whole else None
    speed = values.get("S2", values.get("S", -1))
    # With no checksum, a line that was cut shows only by its direction's missing digits.
    if speed < 0 or len(texts.get("D", "").partition(".")[0]) != 3:
        return None
    if "S2" not in values:
        speed = math.sqrt(max(0, speed**2 - values.get("W", 0) ** 2))
    return _polar(speed, values["D"])


def _polar(speed: float, degrees: float) -> Wind | None:
    """From the bearing that the air comes from, clockwise from the north mark."""
    bearing = math.radians(degrees)
    return (-speed * math.cos(bearing), speed * math.sin(bearing)) if 0 <= degrees <= 360 else None
