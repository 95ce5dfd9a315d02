"""What a map says of a leak, and the region that holds it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

CREDIBILITY = 0.9

Verdict = Literal["clean", "gas", "located"]


@dataclass(frozen=True)
class LeakEstimate:
    """One leak, in metres in the map's frame. What the survey cannot tell is None.

    `strength` is relative: it compares leaks in maps of one place and unit, and `share` is its
    part of all the map's leaks. `rate` is in the gas's unit × m³/s. `grams_per_hour` is at 20 °C
    and 101.325 kPa. Each `_90` is a 90% interval, as (low, high).
    """

    x: float
    y: float
    z: float | None = None
    strength: float | None = None
    share: float | None = None
    rate: float | None = None
    rate_90: tuple[float, float] | None = None
    grams_per_hour: float | None = None
    grams_per_hour_90: tuple[float, float] | None = None
    latitude: float | None = None
    longitude: float | None = None


def credible_region(probability: np.ndarray) -> np.ndarray:
    """The fewest cells that together hold `CREDIBILITY` of the probability."""
    chance = np.nan_to_num(probability)
    order = np.argsort(-chance, axis=None, kind="stable")
    held = chance.flat[order].cumsum()
    region = np.zeros(chance.shape, bool)
    region.flat[order[: np.searchsorted(held, CREDIBILITY * held[-1]) + 1]] = True
    return region
