"""A survey split into the readings that a map is shown, and those that it must predict."""

from typing import NamedTuple

import numpy as np

from nosework.core.errors import NoseworkError
from nosework.core.samples import Samples

FOLDS, STRETCHES = 4, 24
FEWEST_PLACES = 2 * FOLDS
FEWEST_SENSORS, MOST_SENSOR_FOLDS = 3, 8


class Fold(NamedTuple):
    shown: Samples
    hidden: Samples


def folds(samples: Samples) -> list[Fold]:
    """Neighbouring readings share their errors, so whole stretches or sensors are left out."""
    samples = samples[np.isfinite(samples.x) & np.isfinite(samples.y)]
    samples = samples[np.lexsort((samples.t, samples.recording))]
    places = samples.fixed_places()
    return _by_stretch(samples) if places is None else _by_sensor(samples, places)


def _by_stretch(samples: Samples) -> list[Fold]:
    # By distance, so that a robot standing still is never on both sides of a cut.
    steps = np.hypot(np.diff(samples.x), np.diff(samples.y))
    if np.count_nonzero(steps) + 1 < FEWEST_PLACES:
        raise NoseworkError(
            f"Leaving readings out needs at least {FEWEST_PLACES} places. Give a --truth."
        )
    way = np.append(0, steps.clip(max=10 * np.median(steps[steps > 0])).cumsum())
    fold = (way / way[-1] * STRETCHES).astype(int).clip(max=STRETCHES - 1) % FOLDS
    return [Fold(samples[fold != i], samples[fold == i]) for i in np.unique(fold)]


def _by_sensor(samples: Samples, places: np.ndarray) -> list[Fold]:
    """The wind stays, since it may be one station's."""
    if len(places) < FEWEST_SENSORS:
        raise NoseworkError(
            f"Leaving sensors out needs at least {FEWEST_SENSORS} places. Give a --truth."
        )
    fold = np.searchsorted(places @ (1, 1j), samples.x + 1j * samples.y) % MOST_SENSOR_FOLDS
    found = []
    for number in range(min(len(places), MOST_SENSOR_FOLDS)):
        hide = (fold == number) & np.isfinite(samples.gas)
        shown, hidden = samples[:], samples[hide]
        shown.gas = np.where(hide, np.nan, samples.gas)
        hidden.wind_u = hidden.wind_v = np.full(len(hidden), np.nan)
        found.append(Fold(shown, hidden))
    return found
