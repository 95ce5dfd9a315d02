"""The readings of wind over time (eq. 5 and 6): their glitches, their history and their states."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from nosework.mapping.history import Readings

SECTORS = 12  # of the compass, for the states of a wind that fixed sensors see
MOST_PAIRED = 1500
FEWEST_PAIRS = 20


def without_glitches(wind: Readings) -> Readings:
    """Drop readings that are further from their neighbours than any wind of the survey is fast."""
    if len(wind) < 5:
        return wind
    u, v = (
        ndimage.median_filter(part, 5, mode="mirror") for part in (wind.value.real, wind.value.imag)
    )
    off, usual = abs(wind.value - u - 1j * v), np.quantile(abs(wind.value), 0.95)
    return wind[off <= 4 * usual] if usual else wind


def typical_speed(wind: np.ndarray) -> float:
    """Each reading counts by its energy, so that calm rooms do not set the scale."""
    energy = abs(wind[wind != 0]) ** 2
    if not len(energy):
        return 0.0
    energy = energy.clip(max=np.quantile(energy, 0.98))
    return float(np.sqrt(energy @ energy / energy.sum()))


def wind_before(gas: Readings, wind: Readings, seconds: float) -> np.ndarray:
    """Eq. 5: the mean wind over the moments up to each reading of gas, or else the nearest."""
    first, last = _rows_before(gas, wind, seconds)
    sums = np.append(0, wind.value.cumsum())
    return (sums[last] - sums[first]) / (last - first)


def sectors(wind: np.ndarray, prevailing: complex, count: int) -> np.ndarray:
    """Which of `count` sectors of the compass each wind is in. One is centred on the prevailing."""
    return (np.angle(wind * np.conj(prevailing)) / (2 * np.pi) * count).round().astype(int) % count


def states(gas: Readings, wind: Readings, fixed: bool, length: float) -> list[np.ndarray]:
    """Eq. 6: the state of the wind that each reading of gas, and each of wind, belongs to."""
    if fixed:
        return [
            sectors(wind_before(each, wind, 0), wind.value.sum(), SECTORS) for each in (gas, wind)
        ]
    of_wind = np.searchsorted(_reversals(wind, length), np.arange(len(wind)), "right")
    return [of_wind[_rows_before(gas, wind, 0)[1] - 1], of_wind]


def _rows_before(gas: Readings, wind: Readings, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """The range of rows of wind for each reading of gas. With none on its clock, that is all."""
    clocks, asked = (2 * each.recording + each.timed for each in (wind, gas))
    # A weather station's table may be a recording of its own, with the same times.
    borrowed = ~np.isin(asked, clocks)
    names, counts = np.unique(clocks, return_counts=True)
    asked = np.where(borrowed, names[(counts * (names % 2)).argmax()], asked)
    start, end = (np.searchsorted(clocks, asked, side) for side in ("left", "right"))
    keys = clocks + 1j * wind.t  # complex numbers sort by their real part first
    after = np.searchsorted(keys, asked + 1j * gas.t).clip(start, end - 1)
    before = (after - 1).clip(start)
    nearest = wind.t[np.where(gas.t - wind.t[before] < wind.t[after] - gas.t, before, after)]
    first = np.searchsorted(keys, asked + 1j * np.minimum(gas.t - seconds * gas.timed, nearest))
    last = np.searchsorted(keys, asked + 1j * nearest, "right")
    stale = abs(gas.t - nearest) > (wind.t[end - 1] - wind.t[start]) / 10
    unmatched = borrowed & (stale | ~gas.timed | (asked % 2 == 0))
    return np.where(unmatched, 0, first), np.where(unmatched, len(wind), last)


def _reversals(wind: Readings, length: float, depth: int = 2) -> np.ndarray:
    """The rows from which the wind blows against what was read nearby before."""
    every = len(wind) // MOST_PAIRED + 1
    few, none = wind[::every], np.zeros(0, int)
    if not depth or len(few) < FEWEST_PAIRS:
        return none
    points = np.column_stack([few.place.real, few.place.imag, np.nan_to_num(few.z) * 10])
    first, later = KDTree(points).query_pairs(length, output_type="ndarray").T
    agreement = (few.value[first] * few.value[later].conj()).real
    size = abs(few.value[first] * few.value[later])

    def across(values: np.ndarray) -> np.ndarray:
        """For each row, the sum over the pairs that have one reading before it and one not."""
        count = len(few) + 1
        return (
            np.bincount(first + 1, values, count) - np.bincount(later + 1, values, count)
        ).cumsum()

    usual = FEWEST_PAIRS * typical_speed(few.value) ** 2
    cosine = across(agreement) / (across(size) + usual + 1e-30)
    if cosine.min() > -0.5:
        return none
    row = int(cosine.argmin()) * every
    before, after = (_reversals(part, length, depth - 1) for part in (wind[:row], wind[row:]))
    return np.concatenate([before, [row], row + after])
