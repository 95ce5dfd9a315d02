"""Where the samples were taken, as lines where they follow a path and as dots elsewhere."""

import math
from dataclasses import dataclass, replace

import numpy as np

from nosework.core.samples import Samples
from nosework.view.picture import colours

LONGEST_STEP = 0.75  # metres; samples further apart say nothing of the way between them
MOST_POINTS = 20_000
MOST_DOTS = 3_000


@dataclass(frozen=True, eq=False)
class Trail:
    """Points as rows of x and y. A row of NaN breaks the line."""

    label: str
    line: np.ndarray
    dots: np.ndarray

    @classmethod
    def through(cls, label: str, points: np.ndarray) -> "Trail":
        points = points[np.isfinite(points).all(axis=1)]
        points = points[np.diff(points, axis=0, prepend=np.inf).any(axis=1)]
        steps = np.hypot(*np.diff(points, axis=0).T)
        joined = steps <= LONGEST_STEP
        # Sensors that take turns, such as two nostrils, step to and fro and get nowhere.
        strides = np.hypot(*np.diff(points[::6], axis=0).T)
        to_and_fro = len(strides) > 5 and strides.sum() < 0.3 * steps.sum()
        if not joined.size or joined.mean() < 0.8 or to_and_fro:
            return cls(label, points[:0], _thinned(points, MOST_DOTS))
        alone = ~(np.append(joined, False) | np.append(False, joined))
        breaks = np.flatnonzero(~joined) + 1
        line = np.insert(points, breaks, np.nan, axis=0)
        kept = np.isnan(line[:, 0])
        kept[:: math.ceil(len(line) / MOST_POINTS)] = kept[-1] = True
        return cls(label, line[kept], _thinned(points[alone], MOST_DOTS))

    @property
    def length(self) -> float:
        return float(np.nansum(np.hypot(*np.diff(self.line, axis=0).T)))


def trails(samples: Samples) -> list[Trail]:
    """One trail for each recording. Those past the last colour share it."""
    recordings = np.unique(samples.recording)
    found = []
    for index, recording in enumerate(recordings[: len(colours.PATHS)]):
        rest = index == len(colours.PATHS) - 1 and len(recordings) > len(colours.PATHS)
        rows = np.flatnonzero(
            samples.recording >= recording if rest else samples.recording == recording
        )
        rows = rows[np.lexsort((samples.t[rows], samples.recording[rows]))]
        label = "other recordings" if rest else f"recording {index + 1}"
        points = np.column_stack([samples.x[rows], samples.y[rows]])
        found.append(Trail.through(label, points))
    if len(found) == 1:
        return [replace(found[0], label="path" if len(found[0].line) else "samples")]
    return found


def _thinned(points: np.ndarray, most: int) -> np.ndarray:
    # Evenly spaced rows could all belong to one of several sensors that take turns.
    if len(points) > most:
        points = points[np.random.default_rng(0).choice(len(points), most, replace=False)]
    return np.unique(points, axis=0)
