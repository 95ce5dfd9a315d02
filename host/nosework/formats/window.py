"""The stretch of time that `--from` and `--to` keep."""

import math
from datetime import UTC, datetime

import numpy as np

from nosework.core.errors import NoseworkError
from nosework.core.samples import Samples

CALENDAR = 1e8  # seconds; a later time is a date, as no survey lasts three years


def within(samples: Samples, start: str | float | None, end: str | float | None) -> Samples:
    """Bounds are on each recording's clock. If it tells dates, small ones count from its start."""
    if start is None and end is None:
        return samples
    bounds = _seconds(start, -math.inf), _seconds(end, math.inf)
    if not np.isfinite(samples.t).any():
        raise NoseworkError(
            "--from and --to need times, and there are none. Name them with --time."
        )
    began = np.full(samples.recording.max() + 1, np.inf)
    np.fmin.at(began, samples.recording, samples.t)
    zero = np.where((began > CALENDAR) & np.isfinite(began), began, 0)[samples.recording]
    first, last = (bound + zero * (bound < CALENDAR) for bound in bounds)
    kept = samples[(samples.t >= first) & (samples.t <= last)]
    if not len(kept):
        elapsed = samples.t - zero
        raise NoseworkError(
            f"No sample lies between --from and --to. The samples run from {np.nanmin(elapsed):g}"
            f" to {np.nanmax(elapsed):g} s."
        )
    kept.notes += (f"--from and --to keep {len(kept):,} of {len(samples):,} samples.",)
    return kept


def _seconds(bound: str | float | None, default: float) -> float:
    if bound is None:
        return default
    try:
        return float(bound)
    except ValueError:
        pass
    try:
        moment = datetime.fromisoformat(str(bound))
    except ValueError as error:
        raise NoseworkError(
            f"{bound!r} is not a time. Give seconds, or a date such as 2025-03-01T14:30:00."
        ) from error
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
