"""Running sums of readings that lose weight with age (eq. 6 and 11).

A reading's weight is 1 / (1 + rate × age), which has no running sum. But 1 / x is the integral of
exp(−sx) over s, and each exponential has one. So every sum is kept once for each of a few values
of s, and the cost of reading it does not depend on how many readings it holds.
"""

import math

import numpy as np

from nosework.core.jit import kernel

# The trapezium rule in log s, with s doubling so that each exponential is the last one squared.
# Weights are within 0.1% until they have fallen ten-thousandfold: eight days at the default rate.
_SLOWEST, TERMS = 2.0**-19, 23
_SPEEDS = _SLOWEST * 2.0 ** np.arange(TERMS)
_SHARES = math.log(2) * _SPEEDS * np.exp(-_SPEEDS)
_SHARES[0] *= 2  # it stands for all slower terms too
_SHARES /= _SHARES.sum()

# The sums of a place: 1 and the reading for gas, wind x and wind y, then the gas reading squared.
SERIES = 7


@kernel
def _fade(faded: np.ndarray, rates: np.ndarray, age: float) -> None:
    for field in range(3):
        left = math.exp(-_SLOWEST * rates[field] * age)
        for term in range(TERMS):
            faded[field, term] = left
            left = left * left if left > 1e-30 else 0.0


@kernel
def add_readings(
    sums: np.ndarray,
    dated: np.ndarray,
    rates: np.ndarray,
    places: np.ndarray,
    times: np.ndarray,
    ends: np.ndarray,
    readings: np.ndarray,
) -> None:
    """Add `readings[field, i]` to `sums[places[i]]`, which is first brought up to `ends[i]`."""
    faded = np.empty((3, TERMS))
    for i in range(len(places)):
        place = places[i]
        if dated[place] < ends[i]:
            _fade(faded, rates, ends[i] - dated[place])
            for series in range(SERIES):
                for term in range(TERMS):
                    sums[place, series, term] *= faded[series // 2 % 3, term]
            dated[place] = ends[i]
        _fade(faded, rates, ends[i] - times[i])
        for series in range(SERIES):
            field = series // 2 % 3
            reading = readings[field, i]
            if math.isfinite(reading):
                value = reading if series % 2 else reading * reading if series == 6 else 1.0
                for term in range(TERMS):
                    sums[place, series, term] += value * faded[field, term]


@kernel
def add_totals(
    sums: np.ndarray, rates: np.ndarray, ages: np.ndarray, cells: np.ndarray, totals: np.ndarray
) -> None:
    """Add each place's sums, `ages` seconds on, to `totals[cells[place]]`."""
    faded = np.empty((3, TERMS))
    for place in range(len(cells)):
        if cells[place] < 0:
            continue
        _fade(faded, rates, ages[place])
        for series in range(SERIES):
            total = 0.0
            for term in range(TERMS):
                total += _SHARES[term] * faded[series // 2 % 3, term] * sums[place, series, term]
            totals[cells[place], series] += total
