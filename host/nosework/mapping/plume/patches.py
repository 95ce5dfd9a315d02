"""The readings of gas, pooled into a few patches: small in a plume, and large in clean air."""

import heapq
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

MOST_PATCHES = 96
SMALLEST_PATCH = 0.25  # metres
CLEAN_AIR_SHARE = 0.2
LEAST_NOISE = 1e-3


@dataclass(frozen=True)
class Patches:
    shares: sparse.csr_array  # [patch, cell]: each row averages the cells of a patch
    centres: np.ndarray  # [patch, axis]
    weight: np.ndarray
    excess: np.ndarray  # gas above the background
    background: float
    noise: float  # of one reading in clean air
    contrast: float  # the strongest patch, over how much neighbouring readings mostly differ


def pool(centres: np.ndarray, weight: np.ndarray, gas: np.ndarray) -> Patches:
    """The arguments have a row for each cell, of which at least one has weight."""
    seen = np.flatnonzero(weight)
    points, values = centres[seen], gas[seen]
    interest = (values - np.quantile(values, 0.1)).clip(0)
    groups = _divide(points, interest / (interest.max() or 1))
    patch = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    cells = seen[np.concatenate(groups)]
    total = np.bincount(patch, weight[cells])
    shares = sparse.csr_array(
        (weight[cells] / total[patch], (patch, cells)), (len(groups), len(weight))
    )
    mean = shares @ gas
    background = float(np.quantile(mean, 0.1))
    noise, roughness = _noise(points, values, weight[seen])
    contrast = ((mean - background) * np.sqrt(total.clip(max=1))).max() / max(noise, roughness)
    centres = shares @ centres
    return Patches(shares, centres, total, mean - background, background, noise, float(contrast))


def _divide(points: np.ndarray, interest: np.ndarray) -> list[np.ndarray]:
    """Halve the patch that is largest for the gas in it, again and again."""

    def entry(group: np.ndarray) -> tuple[float, int, np.ndarray, np.ndarray]:
        low, high = points[group].min(0), points[group].max(0)
        axis = (high - low).argmax()
        size = high[axis] - low[axis]
        urgency = size * (size > SMALLEST_PATCH) * (interest[group].max() ** 0.5 + CLEAN_AIR_SHARE)
        return -urgency, group[0], group, points[group, axis] < low[axis] + size / 2

    heap = [entry(np.arange(len(points)))]
    while len(heap) < MOST_PATCHES and heap[0][0] < 0:
        _, _, group, lower = heapq.heappop(heap)
        heapq.heappush(heap, entry(group[lower]))
        heapq.heappush(heap, entry(group[~lower]))
    return [group for _, _, group, _ in heap]


def _noise(points: np.ndarray, values: np.ndarray, weight: np.ndarray) -> tuple[float, float]:
    """From how much nearest neighbours differ: in the cleaner half of such pairs, and in most."""
    if len(points) < 2:
        return 1.0, 1.0
    other = KDTree(points).query(points, [2])[1][:, 0]
    level = values + values[other]
    squares = (values - values[other]) ** 2 / (1 / weight + 1 / weight[other])
    clean = float(np.sqrt(squares[level <= np.median(level)].mean()))
    return max(clean, LEAST_NOISE), float(np.sqrt(np.quantile(squares, 0.68)))
