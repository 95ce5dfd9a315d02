"""Where a map puts the leak."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nosework.core.gas_map import GasMap

CREDIBILITY = 0.9


class Leak(NamedTuple):
    """`strength` is relative: it compares leaks, in maps of one place and unit."""

    x: float
    y: float
    strength: float
    share: float  # of all the map's leaks


@dataclass(frozen=True, eq=False)
class Source:
    """The likeliest place, and the smallest region that holds the leak nine times in ten.

    Of several `leaks` the place is the first and strongest, and the region is that of them all.
    """

    x: float
    y: float
    area: float
    outline: np.ndarray  # [edge, end, (x, y)]
    leaks: list[Leak]

    @property
    def captions(self) -> list[str]:
        """What a picture says of each leak's strength."""
        several = len(self.leaks) > 1
        return [caption(leak.strength) + f" ({leak.share:.0%})" * several for leak in self.leaks]


def caption(strength: float) -> str:
    return f"relative strength {float(f'{strength:.2g}'):g}"


def likeliest_source(gas_map: GasMap) -> Source | None:
    if gas_map.source_probability is None:
        return None
    chance = np.nan_to_num(gas_map.source_probability)
    if not chance.any():
        return None
    order = np.argsort(-chance, axis=None, kind="stable")
    held = chance.flat[order].cumsum()
    region = np.zeros(chance.shape, bool)
    region.flat[order[: np.searchsorted(held, CREDIBILITY * held[-1]) + 1]] = True
    row, column = np.unravel_index(order[0], chance.shape)
    x, y = map(float, gas_map.to_map(row + 0.5, column + 0.5))
    area = float(region.sum() * gas_map.cell**2)
    found = [] if gas_map.sources is None else gas_map.sources.tolist()
    total = sum(strength for *_, strength in found) or 1
    leaks = [Leak(x, y, strength, strength / total) for x, y, strength in found]
    if leaks:
        x, y = leaks[0][:2]
    return Source(x, y, area, _outline(gas_map, region), leaks)


def _outline(gas_map: GasMap, region: np.ndarray) -> np.ndarray:
    edges = []
    for axis, along in ((0, (0, 1)), (1, (1, 0))):
        starts = np.argwhere(np.diff(region, axis=axis, prepend=False, append=False))
        edges.append(np.stack([starts, starts + along], axis=1))
    corners = np.concatenate(edges)
    return np.stack(gas_map.to_map(corners[..., 0], corners[..., 1]), axis=-1)
