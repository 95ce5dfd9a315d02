"""Which column is which, by the names that people and programs give them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from nosework.core.errors import NoseworkError
from nosework.formats import units
from nosework.formats.units import squash


@dataclass(frozen=True)
class Role:
    """`names` go from sure to likely, with a comma between ranks. {} is a ROS field's path."""

    names: str
    kind: str = ""  # as --unit calls it
    units: Collection[str] = ()

    def rank(self, name: str) -> int | None:
        for rank, group in enumerate(self.names.split(",")):
            for known in group.split():
                if name == known or (known.startswith("{}") and name.endswith(known[2:])):
                    return rank
        return None


def _axis(a: str, compass: str) -> Role:
    names = f"{a}, pos{a} {a}pos pose{a} robot{a} map{a} {a}map {a}position {a}coordinate {a}coord"
    return Role(f"{names} {{}}position{a}, odom{a} p{a} t{a} {compass}", "position", units.LENGTH)


def _component(c: str, a: str) -> Role:
    names = f"wind{c} {c}wind wind{a} windv{a} air{c} windspeed{a} windvelocity{a} wind{a}velocity"
    return Role(f"{names}, {c}", "wind", units.SPEED)


_DEGREES = ("deg", "degree", "degrees", "dd", "degn", "dege", "degreesnorth", "degreeseast")
ROLES = {
    "time": Role(
        "{}headerstamp {}headerstampsec {}headerstampsecs, timestamp datetime stamp unixtime epoch"
        " epochtime utc timeutc timestamputc isotime, time, t elapsed elapsedtime rostime, sec secs"
        " seconds millis zeit uhrzeit temps tiempo tempo tijd hora heure",
        "time",
        units.TIME,
    ),
    "nanoseconds": Role("{}stampnanosec {}stampnsecs nanosec nsec nsecs nanoseconds"),
    "date": Role("date datum fecha"),
    "x": _axis("x", "east easting"),
    "y": _axis("y", "north northing"),
    "latitude": Role(
        "latitude lat, gpslatitude gpslat latdd decimallatitude, {}latitude latituden {}lat",
        "",
        _DEGREES,
    ),
    "longitude": Role(
        "longitude lon lng long, gpslongitude gpslon gpslng gpslong londd,"
        " {}longitude longitudee {}lon {}long",
        "",
        _DEGREES,
    ),
    "z": Role(
        "z, posz zpos posez mapz zmap zposition zcoordinate zcoord {}positionz,"
        " height sensorheight inletheight heightagl agl",
        "position",
        units.LENGTH,
    ),
    "yaw": Role("yaw robotyaw poseyaw, theta", "yaw", units.ANGLE),
    **{f"q{a}": Role(f"q{a} quat{a} {{}}orientation{a}") for a in "xyzw"},
    "gas": Role(
        "gas gasconcentration gasconc, concentration conc gasreading gasvalue gassensor gaslevel"
        " gasdata gasraw fieldraw,"
        " ppm ppb voc tvoc pid ethanol methane ch4 co2 h2s nh3 resistance rs",
        "gas",
        units.GAS,
    ),
    "wind_u": _component("u", "x"),
    "wind_v": _component("v", "y"),
    "wind_speed": Role("{}windspeed windspd windvelocity airspeed, ws wspd", "wind", units.SPEED),
    "wind_direction": Role(
        "{}winddirection winddir windangle windbearing, wd wdir", "direction", units.ANGLE
    ),
    "robot": Role("robot robotid robotname"),
    "sensor": Role("sensorid sensorname, sensor"),
    "recording": Role("recording"),
}
LONGEST_NAME = 200
_IMPLIED_UNITS = {"ppm": "ppm", "ppb": "ppb", "resistance": "ohm", "rs": "ohm", "millis": "ms"}
_BRACKETED = re.compile(r"(.+?)\s*(?:[(\[{](.*)[)\]}]|(?:,| /| in )(.+))$")
_WITH_UNIT = re.compile(r"[-+−]?[\d.,]+(?:[eE][-+]?\d+)?(\s*[^\d\s].*)")
_MOMENT = re.compile(r"\d\d:\d\d:\d\d|\d[ T]\d+:\d\d")
_DAY = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{2,4}( 00:00:00)?$")
_UNIX = re.compile(r"1\d{9}(\d{3})*(\.\d+)?$")
_ZONED = re.compile(r"(Z|UTC|GMT|:\d\d(\.\d+)? ?[-+]\d\d:?(\d\d)?)$")
# Of several such columns, the one that comes from the same message as this other.
_BESIDE = {"nanoseconds": "time"} | {f"q{axis}": "x" for axis in "xyzw"}


@dataclass(frozen=True)
class Column:
    index: int
    name: str
    unit: str = ""
    suffix: str = ""  # the unit again, where each cell ends with it


def is_known(name: str, named: Collection[str]) -> bool:
    return any(is_named(name, given) for given in named) or any(
        _match(role, name)[0] is not None for role in ROLES.values()
    )


def is_unit(text: str) -> bool:
    return any(squash(text) in role.units for role in ROLES.values())


def assign(
    path: Path,
    names: Sequence[str],
    row_units: Sequence[str],
    first: Sequence[str],
    named: Mapping[str, Sequence[str]],
    unwanted: Collection[str] = (),
) -> dict[str, list[Column]]:
    """The columns for each role that has any: those that the user named, else the likeliest."""

    def column(role: str, index: int) -> Column:
        name = names[index]
        unit = _match(ROLES[role], name)[1] or row_units[index].strip("()[] ").strip("-–")
        unit = unit or _ros_unit(role, name, dict(zip(names, first, strict=True)))
        suffix = typed[1] if (typed := _WITH_UNIT.fullmatch(first[index])) else ""
        if squash(suffix) in ROLES[role].units and squash(unit) in ("", squash(suffix)):
            return Column(index, name, suffix.strip(), suffix)
        return Column(index, name, unit)

    def likeness(name: str, role: str) -> int:
        """How many first letters a name shares with that of a column that is already chosen."""
        other = found[role][0].name if role in found else ""
        return sum(other.startswith(name[:end]) for end in range(len(name)))

    def rank_of(role: str, index: int) -> int | None:
        name, rank = names[index], _match(ROLES[role], names[index])[0]
        if rank is None and role == "date" and "time" in found:
            undated = re.match(r"\d\d?:", first[found["time"][0].index])
            return 9 if undated and _DAY.match(first[index]) else None
        if rank is None:
            return 9 if role == "time" and _MOMENT.search(first[index]) else None
        unit = squash(column(role, index).unit)
        if role in ("z", "sensor") and unit and unit not in ROLES[role].units:
            return None  # such as an accelerometer's z, or a sensor's volts
        if role == "z" and any(names[other] == name for other in taken):
            return None
        if role == "z":
            return LONGEST_NAME * rank - likeness(name, "x")
        if role in _BESIDE and _BESIDE[role] in found:
            return -likeness(name, _BESIDE[role])
        if role != "time":
            return rank
        warmth = name == "T" and index > 0 and ("x" in names or "t" in names)
        if warmth or unit in units.TEMPERATURE:
            return None
        if name == "__time":  # PlotJuggler's, and the only one that every row has
            return -1
        if _MOMENT.search(first[index]) and not _ZONED.search(first[index]) and unix_time:
            return 7  # it may be local time
        return 8 if rank == 0 and first[index] == "0" else rank  # a stamp that was never set

    def only(role: str, indices: list[int]) -> Column:
        if len(indices) > 1:
            remedy = f"Name one with {option(role)}"
            listed = ", ".join(names[index] for index in indices)
            if role not in named:
                remedy = "Rename all but one"
            elif len({names[index] for index in indices}) == 1:
                listed = ", ".join(f"{names[index]} (column {index + 1})" for index in indices)
                remedy = f"Give the number of one to {option(role)}"
            raise NoseworkError(f"{path}: several columns could be {role}: {listed}. {remedy}.")
        return column(role, indices[0])

    unix_time = any(
        _UNIX.match(cell) and _match(ROLES["time"], name)[0] is not None
        for name, cell in zip(names, first, strict=True)
    )
    found: dict[str, list[Column]] = {}
    for role, wanted in named.items():
        for given in wanted:
            if indices := columns_named(names, given):
                found.setdefault(role, []).append(only(role, indices))
    taken = {each.index for columns in found.values() for each in columns}
    for role in ROLES:
        # Another file may call its clock something else, but another gas is another gas.
        if role in found or (role == "gas" and named.get(role)) or role in unwanted:
            continue
        if (
            role in ("latitude", "longitude")
            and {"x", "y"} <= found.keys()
            and not any(named.get(r) for r in ("latitude", "longitude"))
        ):
            continue
        ranks = {
            index: rank
            for index in range(len(names))
            if index not in taken and (rank := rank_of(role, index)) is not None
        }
        best = [index for index, rank in ranks.items() if rank == min(ranks.values())]
        if len(best) == 1 or (best and role not in _BESIDE):
            found[role] = [only(role, best)]
            taken.add(best[0])
    return found


def _ros_unit(role: str, name: str, first: Mapping[str, str]) -> str:
    """What `rostopic echo -p` and olfaction_msgs imply."""
    if role == "time":
        echoed = "time" in first and any(other.startswith("field.") for other in first)
        whole = first[name].isdecimal()
        return "ns" if echoed and whole and re.search(r"^time$|\.stamp$", name) else ""
    code = re.match(r"\d+", first.get(f"{name}_units", "")) if name.endswith("raw") else None
    return units.OLFACTION.get(int(code[0]), "") if code else ""


def option(role: str) -> str:
    return "--" + role.replace("_", "-")


def columns_named(names: Sequence[str], given: str) -> list[int]:
    """By its exact name, its name in any spelling, or its number counted from 1."""
    exact = [index for index, name in enumerate(names) if name == given]
    numbered = [int(given) - 1] if given.isdecimal() and 0 < int(given) <= len(names) else []
    return exact or [index for index, name in enumerate(names) if is_named(name, given)] or numbered


def is_degrees(role: str, name: str) -> bool:
    return _match(ROLES[role], name)[0] is not None


def is_named(name: str, given: str) -> bool:
    bracketed = _BRACKETED.match(name)
    return bool(name) and squash(given) in (squash(name), bracketed and squash(bracketed[1]))


def _match(role: Role, name: str) -> tuple[int | None, str]:
    """How likely a name is for a role, if at all, and the unit that it states."""
    rank, unit = _parse(role, name)
    if (
        rank is None
        and role.kind == "gas"
        and units.gas_unit(unit).lower().startswith(("ppm", "ppb"))
    ):
        return role.rank("ppm"), unit
    return rank, unit


def _parse(role: Role, name: str) -> tuple[int | None, str]:
    if bracketed := _BRACKETED.match(name):
        return role.rank(squash(bracketed[1])), (bracketed[2] or bracketed[3] or "").strip()
    if (rank := role.rank(squash(name))) is not None:
        return rank, _IMPLIED_UNITS.get(squash(name), "")
    # As in time_ms, windSpeedKnots and x/m. The longest unit goes first: mm_s is not s.
    for gap in re.finditer(r"[\s_/.-]+|(?<=[a-z])(?=[A-Z])", name):
        if squash(unit := name[gap.end() :]) in role.units:
            return role.rank(squash(name[: gap.start()])), unit
    return None, ""
