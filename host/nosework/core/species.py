"""The gases that can be named, and the weight of a release of one."""

import re
import unicodedata
from dataclasses import dataclass

from nosework.core.errors import NoseworkError

MOLES_A_CUBIC_METRE = 101_325 / (8.314462618 * 293.15)  # an ideal gas at 20 °C and 101.325 kPa
_PARTS = {"ppm": 1e-6, "ppmv": 1e-6, "ppb": 1e-9, "ppbv": 1e-9}


@dataclass(frozen=True)
class Species:
    key: str  # what `Samples.species` and `GasMap.species` hold
    molar_mass: float  # g/mol
    ambient_ppm: float = 0.0  # in clean outdoor air


_OTHER_NAMES = {
    Species("ch4", 16.043, 2.0): ("methane",),
    Species("co2", 44.009, 425.0): ("carbon dioxide",),
    Species("co", 28.010, 0.1): ("carbon monoxide",),
    Species("n2o", 44.013, 0.34): ("nitrous oxide",),
    Species("h2", 2.016, 0.5): ("hydrogen",),
    Species("he", 4.003, 5.2): ("helium",),
    Species("h2s", 34.08): ("hydrogen sulfide", "hydrogen sulphide"),
    Species("nh3", 17.031): ("ammonia",),
    Species("so2", 64.06): ("sulfur dioxide", "sulphur dioxide"),
    Species("no2", 46.006): ("nitrogen dioxide",),
    Species("sf6", 146.06): ("sulfur hexafluoride", "sulphur hexafluoride"),
    Species("c2h2", 26.038): ("acetylene",),
    Species("c2h4", 28.054): ("ethylene", "ethene"),
    Species("c2h6", 30.070): ("ethane",),
    Species("c3h6", 42.081): ("propylene", "propene"),
    Species("c3h8", 44.097): ("propane",),
    Species("c4h10", 58.124): ("butane", "isobutane"),
    Species("isobutylene", 56.108): ("isobutene",),
    Species("methanol", 32.042): ("ch3oh",),
    Species("ethanol", 46.069): ("c2h5oh", "etoh"),
    Species("isopropanol", 60.096): ("isopropyl alcohol",),
    Species("acetone", 58.080): (),
    Species("benzene", 78.114): ("c6h6",),
    Species("toluene", 92.141): ("c7h8",),
}
SPECIES: dict[str, Species] = {
    name: species for species, names in _OTHER_NAMES.items() for name in (species.key, *names)
}


def species_key(name: str) -> str:
    """The key of a gas that the user names, such as "ch4" for "Methane". No name gives ""."""
    if name and _words(name) not in SPECIES:
        keys = ", ".join(species.key for species in _OTHER_NAMES)
        raise NoseworkError(f"The gas {name!r} is not known. Leave it out, or choose from {keys}.")
    return SPECIES[_words(name)].key if name else ""


def species_in(header: str) -> str:
    """The key of the one gas that a header such as "CH4_left (ppm)" names, or else ""."""
    words, found = f" {_words(header)} ", set()
    for name in sorted(SPECIES, key=len, reverse=True):  # hydrogen sulfide is not hydrogen
        if f" {name} " in words:
            words = words.replace(f" {name} ", " ")
            found.add(SPECIES[name].key)
    return found.pop() if len(found) == 1 else ""


def grams_per_hour(unit: str, species: str) -> float | None:
    """The grams an hour in a release of one `unit` × m³/s, if that can be known."""
    if unit.lower() not in _PARTS or species not in SPECIES:
        return None
    return _PARTS[unit.lower()] * MOLES_A_CUBIC_METRE * SPECIES[species].molar_mass * 3600


def clean_air_level(unit: str, species: str) -> float | None:
    """How much of a gas clean outdoor air holds, in `unit`, if that can be known."""
    if unit.lower() not in _PARTS or species not in SPECIES:
        return None
    return SPECIES[species].ambient_ppm * 1e-6 / _PARTS[unit.lower()]


def _words(text: str) -> str:
    return " ".join(re.findall("[a-z0-9]+", unicodedata.normalize("NFKC", text).lower()))
