"""One reading for each breath of a tracking robot."""

import math
from itertools import pairwise

import numpy as np

from nosework.core.gas_model import Lag

# With a longer gap between its readings, a breath cannot be told from the next.
LONGEST_GAP_SECONDS = 1.0


class Breaths:
    """The mean of each sampling phase, dated to when its air was drawn in.

    A short breath takes a sensor only part of the way to its true level. Given the lag, the rest
    is added, so that breaths and a survey's readings can share a map.
    """

    def __init__(self) -> None:
        self._phase, self._last_t = "", -math.inf
        self._first: tuple[float, float] | None = None  # this breath's first time and level
        self._inhaled_until = 0.0
        self._sum, self._count = 0.0, 0

    def add(
        self, t: np.ndarray, level: np.ndarray, phase: np.ndarray, lag: Lag | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Times and levels of the breaths that these readings complete. `phase` holds names."""
        breaths = []
        gaps = np.diff(t, prepend=self._last_t) > LONGEST_GAP_SECONDS
        changes = np.flatnonzero(gaps[1:] | (phase[1:] != phase[:-1])) + 1
        for start, end in pairwise([0, *changes, len(t)] if len(t) else []):
            if gaps[start] or phase[start] != self._phase:
                if self._first and self._count:
                    breaths.append(self._breath(*self._first, lag))
                self._begin(phase[start], t[start], level[start], gaps[start])
            if self._phase == "sample":
                self._sum += level[start:end].sum()
                self._count += end - start
            self._last_t = t[end - 1]
        times, levels = np.reshape(breaths, (-1, 2)).T
        return times, levels

    def _begin(self, phase: str, t: float, level: float, after_gap: bool) -> None:
        if phase == "inhale":
            self._first = t, level
        elif phase == "sample" and self._phase == "inhale" and not after_gap:
            self._inhaled_until = (self._last_t + t) / 2
        else:
            self._first = None
        self._phase, self._sum, self._count = phase, 0.0, 0

    def _breath(self, began: float, before: float, lag: Lag | None) -> tuple[float, float]:
        level, seconds = self._sum / self._count, self._inhaled_until - began
        if lag and seconds > 0 and (tau := lag.rise if level > before else lag.decay):
            level = before + (level - before) / -math.expm1(-seconds / tau)
        return began + seconds / 2, level
