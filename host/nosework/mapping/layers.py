"""The heights at which a survey read, gathered into a few layers."""

from dataclasses import dataclass

import numpy as np

from nosework.core.errors import NoseworkError

MOST_LAYERS = 6


@dataclass(frozen=True, eq=False)
class Layers:
    heights: np.ndarray  # the mean of each, lowest first; one NaN if no reading has a height
    floors: np.ndarray  # where each but the first begins
    usual: int  # the one with the most readings, which those with no height join

    @classmethod
    def of(cls, z: np.ndarray, counts: np.ndarray, thickness: float) -> "Layers":
        """Each layer takes all readings within `thickness` above its lowest."""
        order = np.flatnonzero(np.isfinite(z) & (counts > 0))
        if not len(order):
            return cls(np.array([np.nan]), np.zeros(0), 0)
        order = order[np.argsort(z[order])]
        z, counts, starts = z[order], counts[order], [0]
        thickness = max(thickness, (z[-1] - z[0]) / MOST_LAYERS)
        while (start := int(np.searchsorted(z, z[starts[-1]] + thickness, "right"))) < len(z):
            starts.append(start)
        totals, later = np.add.reduceat(counts, starts), np.array(starts[1:], int)
        heights = np.add.reduceat(z * counts, starts) / totals
        # Of layers that are read about as often, the lowest.
        usual = int(np.argmax(totals >= 0.9 * totals.max()))
        return cls(heights.round(6), (z[later] + z[later - 1]) / 2, usual)

    def holding(self, z: np.ndarray) -> np.ndarray:
        return np.where(np.isfinite(z), np.searchsorted(self.floors, z), self.usual)

    def nearest(self, height: float | None) -> int:
        if height is None:
            return self.usual
        if not np.isfinite(height):
            raise NoseworkError(f"A height of {height} m is not possible. Give one such as 1.2.")
        return int(abs(np.nan_to_num(self.heights) - height).argmin())
