"""A board's clock, mapped onto the host's."""

from itertools import pairwise

import numpy as np

STAMP_PERIOD = 65.536  # readings carry milliseconds in 16 bits
# How much slower than the host's a board's clock may run. Crystals are twenty times better.
DRIFT = 1e-3
# A frame that seems this much later or earlier than the one before shows a restarted clock.
RESTART_SECONDS = 8.0


class BoardClock:
    """A frame cannot arrive before it is stamped, so the quickest frames give the offset.

    The offset is the least delay seen so far, allowed to creep up at the rate of `DRIFT`.
    """

    def __init__(self) -> None:
        self._delay = np.nan  # of the last frame, unwrapped
        self._floor = np.inf
        self._restarts = 0

    def align(
        self, arrival: np.ndarray, stamp: np.ndarray, rebooted: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Host times for frames in order of arrival, and the board's time without its wraps.

        That second clock jumps forward at each restart, so that it orders frames across them.
        """
        if not len(arrival):
            return arrival, arrival
        delay = arrival - stamp
        previous = delay[0] if np.isnan(self._delay) else self._delay
        wraps = np.round(np.diff(delay, prepend=previous) / STAMP_PERIOD).cumsum()
        board = stamp + wraps * STAMP_PERIOD
        delay = arrival - board
        restarted = rebooted | (abs(np.diff(delay, prepend=previous)) > RESTART_SECONDS)
        offset = np.empty_like(delay)
        for start, end in pairwise(np.unique([0, *np.flatnonzero(restarted), len(delay)])):
            creep = DRIFT * arrival[start:end]
            floor = np.inf if restarted[start] else self._floor
            floors = np.minimum.accumulate(np.minimum(delay[start:end] - creep, floor))
            offset[start:end], self._floor = floors + creep, floors[-1]
        restarts = self._restarts + restarted.cumsum()
        self._delay, self._restarts = delay[-1], restarts[-1]
        return board + offset, board + restarts * STAMP_PERIOD
