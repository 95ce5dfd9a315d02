"""What changed between two visits to one place."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import ndimage

from nosework.core.gas_map import GasMap
from nosework.core.leaks import LeakEstimate
from nosework.core.projection import common_projection
from nosework.core.samples import Samples, common_unit

Kind = Literal["new", "gone", "stronger", "weaker"]

# A plume wanders, so two surveys of one leak differ. These factors are past that.
CHANGED, APPEARED = 1.7, 6.0
SMOOTHING = 0.06  # of the side of the floor that both visits cover
PEAK_SHARE = 0.3  # a smaller difference than this share of the most gas is not told
NOISE_MARGIN = 3.0
MOST_TOLD = 4
_RISEN: tuple[Kind, Kind] = "new", "stronger"
_FALLEN: tuple[Kind, Kind] = "gone", "weaker"


@dataclass(frozen=True)
class Difference:
    """One leak or patch of gas that changed. `ratio` is now over then, if it was there on both."""

    kind: Kind
    what: Literal["leak", "gas"]
    at: LeakEstimate
    ratio: float | None = None

    def __str__(self) -> str:
        place = f"({self.at.x:.1f}, {self.at.y:.1f})"
        if self.kind == "new":
            return f"there is {'a new leak' if self.what == 'leak' else 'new gas'} near {place}"
        factor = f", at {self.ratio:.2g} times its earlier level" if self.ratio else ""
        return f"the {self.what} near {place} is {self.kind}{factor}"


@dataclass(frozen=True, eq=False)
class Change:
    """`before` and `gain` are gas on the cells of `now`, and NaN where either map is masked."""

    now: GasMap
    before: np.ndarray
    gain: np.ndarray
    differences: tuple[Difference, ...]

    @property
    def sentence(self) -> str:
        """The differences in words, with the largest first."""
        area = np.isfinite(self.gain).sum() * self.now.cell**2
        if not area:
            return "The two visits cover no floor in common, so no change can be told."
        told = "; ".join(map(str, self.differences)) or "nothing has clearly changed"
        return f"Since the earlier map, on the {area:,.1f} m² that both cover, {told}."


def change_since(earlier: GasMap, now: GasMap, samples: Samples | None = None) -> Change:
    """Compare two maps of one place, in one frame. Make `now` with no prior, which would bias it.

    Where both locate their leaks or are clean, leaks are compared, and else patches of gas. The
    `samples` of `now` give the noise that a difference must pass.
    """
    common_unit([earlier.unit, now.unit])
    common_projection([earlier.projection, now.projection])
    x, y = now.to_map(*(np.indices(now.free.shape).reshape(2, -1) + 0.5))
    before = earlier.masked().values_at(x, y)[:, 0].reshape(now.free.shape)
    gain = now.masked().gas - before
    before[np.isnan(gain)] = np.nan
    verdicts = {earlier.verdict, now.verdict}
    if not np.isfinite(gain).any():
        found = []
    elif verdicts <= {"located", "clean"} and _in_view(earlier, now) and _in_view(now, earlier):
        found = _leaks(earlier, now)
    else:
        found = _patches(now, before, gain, _noise(samples) if samples else 0)
    return Change(now, before, gain, tuple(found[:MOST_TOLD]))


def _in_view(one: GasMap, other: GasMap) -> bool:
    """Whether the other visit would have noticed these leaks: it smelt there, or cleared it."""
    x, y = np.reshape([(leak.x, leak.y) for leak in one.leaks], (-1, 2)).T
    return bool(np.isfinite(other.masked(or_cleared=True).values_at(x, y)[:, 0]).all())


def _leaks(earlier: GasMap, now: GasMap) -> list[Difference]:
    # Two estimates of one leak may be as far apart as their regions are wide.
    reach = sum(each.cell + math.sqrt(each.region_area or 0) for each in (earlier, now))
    found, left = [], list(earlier.leaks)
    for leak in now.leaks:
        distance = {old: math.dist((old.x, old.y), (leak.x, leak.y)) for old in left}
        if not left or distance[old := min(left, key=distance.__getitem__)] > reach:
            found.append(Difference("new", "leak", leak))
            continue
        left.remove(old)
        size, was = (
            (leak.rate, old.rate) if leak.rate and old.rate else (leak.strength, old.strength)
        )
        if size and was and not 1 / CHANGED < size / was < CHANGED:
            found.append(
                Difference("stronger" if size > was else "weaker", "leak", leak, size / was)
            )
    return [*found, *(Difference("gone", "leak", leak) for leak in left)]


def _patches(now: GasMap, before: np.ndarray, gain: np.ndarray, noise: float) -> list[Difference]:
    both = np.isfinite(gain)
    width = SMOOTHING * math.sqrt(both.sum())
    weight = ndimage.gaussian_filter(both * 1.0, width).clip(1e-9)
    # Each visit is taken above its own clean air, as a sensor's baseline moves from day to day.
    old, new = (
        both
        * ndimage.gaussian_filter(np.nan_to_num(gas - np.nanquantile(gas, 0.1)), width)
        / weight
        for gas in (before, before + gain)
    )
    old, new = old.clip(0), new.clip(0)
    least = max(PEAK_SHARE * max(old.max(), new.max()), NOISE_MARGIN * noise)
    found = []
    for more, less, kinds in ((new, old, _RISEN), (old, new, _FALLEN)):
        labels, count = ndimage.label(more - less > least, np.ones((3, 3)))
        for patch in (labels == number for number in range(1, count + 1)):
            high, low = more[patch].sum(), less[patch].sum()
            row, column = ndimage.maximum_position(more - less, patch)
            at = now.leak_at(*map(float, now.to_map(row + 0.5, column + 0.5)))
            if high > APPEARED * low:
                found.append((high - low, Difference(kinds[0], "gas", at)))
            elif high > CHANGED * low:
                ratio = float(new[patch].sum() / old[patch].sum())
                found.append((high - low, Difference(kinds[1], "gas", at, ratio)))
    return [difference for _, difference in sorted(found, key=lambda pair: -pair[0])]


def _noise(samples: Samples) -> float:
    """A standard deviation, from the usual step between one sensor's readings."""
    samples = samples[np.isfinite(samples.gas)]
    steps = np.diff(samples.gas[np.lexsort((samples.t, samples.sensor, samples.recording))])
    return float(np.median(abs(steps)) / 0.954) if len(steps) else 0.0
