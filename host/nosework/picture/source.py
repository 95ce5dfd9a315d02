"""Where a map puts the leak."""

from dataclasses import dataclass

import numpy as np

from nosework.model.gas_map import GasMap

CREDIBILITY = 0.9


@dataclass(frozen=True, eq=False)
class Source:
    """The likeliest cell, and the smallest region that holds the leak nine times in ten."""

    x: float
    y: float
    area: float
    outline: np.ndarray  # [edge, end, (x, y)]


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
    x, y = gas_map.to_map(row + 0.5, column + 0.5)
    area = float(region.sum() * gas_map.cell**2)
    return Source(float(x), float(y), area, _outline(gas_map, region))


def _outline(gas_map: GasMap, region: np.ndarray) -> np.ndarray:
    edges = []
    for axis, along in ((0, (0, 1)), (1, (1, 0))):
        starts = np.argwhere(np.diff(region, axis=axis, prepend=False, append=False))
        edges.append(np.stack([starts, starts + along], axis=1))
    corners = np.concatenate(edges)
    return np.stack(gas_map.to_map(corners[..., 0], corners[..., 1]), axis=-1)
