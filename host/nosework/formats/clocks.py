"""Clocks as loggers really keep them: restarted, set in mid-run, or too coarse for their rows."""

from collections.abc import Sequence

import numpy as np

from nosework.core.samples import Samples
from nosework.formats.units import TIME

RESTART_SECONDS = 2.0  # rows that merely arrive out of turn are later by less than this
MOST_RESTARTS = 100
PAUSE_SECONDS = 6 * 3600
CRAWL = 0.002  # m/s; a survey on foot from point to point is several times faster
FASTEST = 100.0  # m/s


def restarts(t: np.ndarray, place: np.ndarray | None = None) -> np.ndarray:
    """The rows from which a clock runs through the same times again.

    Rows may also be just unsorted. Then `place`, as complex numbers, leaps no more by time.
    """
    rows = np.flatnonzero(np.isfinite(t))
    cuts, none = np.flatnonzero(np.diff(t[rows]) < -RESTART_SECONDS) + 1, rows[:0]
    if not 0 < len(cuts) <= min(MOST_RESTARTS, len(rows) / 10):
        return none
    if place is not None:
        placed = rows[np.isfinite(place[rows])]
        by_time = placed[np.argsort(t[placed], kind="stable")]
        as_saved, by_clock = (abs(np.diff(place[order])) for order in (placed, by_time))
        leap = max(0.1, 3 * np.median(as_saved)) if len(as_saved) else 0
        return rows[cuts] if (by_clock > leap).sum() > (as_saved > leap).sum() + 5 else none
    # A stray stamp is no stretch, and the middle of a stretch ignores one at its end.
    stretches = [each for each in np.split(t[rows], cuts) if len(each) >= 5]
    spans = np.reshape(sorted((each[1], each[-2]) for each in stretches), (-1, 2))
    return rows[cuts] if (spans[1:, 0] < spans[:-1, 1] - RESTART_SECONDS).any() else none


def without_steps(t: np.ndarray, steps: Sequence[tuple[float, float]]) -> np.ndarray:
    """Times from a clock that was set, on a steady one. `steps` give each moment and new lead.

    A step back makes some times come twice. The rows' order tells them apart, or else they are NaN.
    """
    t, before = t.copy(), 0.0
    for when, lead in steps:
        step, before = lead - before, lead
        twice = (t >= when + step - 0.1) & (t <= when + 0.1)
        later = t > when
        if len(back := np.flatnonzero((np.diff(t) < step / 2) & twice[1:])) and step < 0:
            later = np.arange(len(t)) > back[0]
        elif step < 0:
            t[twice] = np.nan
        t[later] -= step
    return t


def spread(t: np.ndarray, place: np.ndarray | None) -> np.ndarray:
    """Times in whole seconds or minutes, with the rows of each tick spaced evenly through it."""
    steps = np.diff(t)
    starts = np.flatnonzero(np.append(True, steps))
    if not 2 <= len(starts) <= 0.6 * len(t) or not (steps >= 0).all() or (t % 1).any():
        return t
    if place is not None:
        path = place[np.isfinite(place)]
        if len(path) < 20 or _length(path) > 1.5 * _length(path[::4]):
            return t  # several sensors, read at once
    counts = np.diff(starts, append=len(t))
    room = np.maximum(counts, np.median(counts))
    starts = np.append(counts[0] - room[0], starts[1:])  # the log began late in its first tick
    share = (np.arange(len(t)) - starts.repeat(counts)) / room.repeat(counts)
    return t + share * steps[steps > 0].min()


def clock_digits(t: np.ndarray) -> np.ndarray:
    """Seconds from times of day that are written as numbers, such as 105959 for 10:59:59."""
    return t // 10000 * 3600 + t // 100 % 100 * 60 + t % 100


def are_clock_digits(t: np.ndarray) -> bool:
    """Whether numbers skip from 59 to the next hundred, as they do not when they count seconds."""
    t = np.unique(t[np.isfinite(t)])
    if len(t) < 5 or not ((t >= 0) & (t < 240_000) & (t % 100 < 60) & (t % 10000 < 6000)).all():
        return False
    raw, steps, turns = np.diff(t), np.diff(clock_digits(t)), np.diff(t // 100) > 0
    return bool(
        turns.any()
        and np.median(raw[turns]) > 2 * np.quantile(raw, 0.25)
        and np.median(steps[turns]) <= 1.5 * np.median(steps)
    )


def units_by_pace(t: np.ndarray) -> list[str]:
    """The units that whole numbers could be in, if as seconds their rows would be hours apart."""
    t = np.unique(t[np.isfinite(t)])
    if len(t) < 5 or (t % 1).any():
        return ["s"]
    step = np.median(np.diff(t))
    dated = 1e9 < t[0] < 4e9 and step < 10_000
    if step < 1000 or dated or (step % 900 == 0 and step <= 86_400) or step % 86_400 == 0 < t[0]:
        return ["s"]
    fitting = [unit for unit in ("ms", "us", "ns") if 0.002 <= step * TIME[unit] <= 60]
    fitting.sort(key=lambda unit: abs(np.log(step * TIME[unit] / 0.3)))
    # Steps of whole minutes in milliseconds suit a station, and short steps a patient surveyor.
    return [
        *fitting,
        *["ms"] * bool(step % 60_000 == 0 < step - 60_000),
        *["s"] * bool(step < 10_000),
    ]


def too_fast(t: np.ndarray, place: np.ndarray) -> float | None:
    """The speed along a smooth path, if no vehicle that carries a gas sensor goes so fast."""
    known = np.isfinite(t) & np.isfinite(place)
    t, place = t[known], place[known]
    if len(t) < 20 or not np.ptp(t) or _length(place) > 1.5 * _length(place[::4]):
        return None
    speed = _length(place) / np.ptp(t)
    return speed if speed > FASTEST else None


def may_be_milliseconds(t: np.ndarray, place: np.ndarray) -> bool:
    """Whether whole numbers, taken as seconds, would have the robot barely move."""
    known = np.isfinite(t) & np.isfinite(place)
    t, place = t[known], place[known]
    if len(t) < 20 or t.max() > 1e8 or (t % 1).any():
        return False
    order = np.argsort(t, kind="stable")
    seconds = np.median(np.diff(t[order])) * len(t)
    return bool(abs(place - place[0]).max() > 0.5 and _length(place[order]) < CRAWL * seconds)


def apart(samples: Samples) -> Samples:
    """Part recordings where they pause for hours, or their clock was set, lest ageing erase one."""
    t = samples.t
    if not np.fmax.reduce(t, initial=-np.inf) - np.fmin.reduce(t, initial=np.inf) > PAUSE_SECONDS:
        return samples
    order = np.lexsort((t, samples.recording))
    steps, others = np.diff(t[order]), np.diff(samples.recording[order]) != 0
    usual = steps[(steps > 0) & ~others]
    if not len(usual):
        return samples
    # Sensors that report once a day do not pause.
    pauses = (steps > max(PAUSE_SECONDS, 1000 * np.median(usual))) & ~others
    if pauses.any():
        samples = samples[:]
        samples.recording = np.empty(len(t), np.int64)
        samples.recording[order] = np.append(0, np.cumsum(pauses | others))
        samples.notes += (
            f"The clock leaps by hours, which makes {samples.recording.max() + 1} recordings.",
        )
    return samples


def _length(path: np.ndarray) -> float:
    return float(abs(np.diff(path)).sum())
