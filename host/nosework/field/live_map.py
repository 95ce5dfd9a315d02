"""A map that follows a growing log."""

from pathlib import Path

import numpy as np

from nosework.formats.run_log import RunReader
from nosework.mapping.area import open_box
from nosework.mapping.live import LiveMap
from nosework.model.gas_map import GasMap
from nosework.model.samples import Samples

# With no plan, the box reaches this far past the samples, so that it seldom has to grow.
SPARE_METRES = 2.0


class LogMapper:
    def __init__(self, folder: Path) -> None:
        self._folder, self._reader = folder, RunReader(folder)
        self._method, self._cell = (self._reader.settings[key] for key in ("method", "cell"))
        plan = self._reader.plan
        self._live = LiveMap(plan, self._method, cell=self._cell) if plan else None
        self._low, self._high = np.full(2, np.inf), np.full(2, -np.inf)

    def update(self) -> GasMap | None:
        """The map of all that has been logged, or None if it has no new sample."""
        fresh = False
        for piece in self._reader.pieces():
            points = np.column_stack([piece.samples.x, piece.samples.y])
            points = points[np.isfinite(points).all(1)]
            if not piece.plan and ((points < self._low) | (points > self._high)).any():
                self._grow_round(points)
                return self.update()
            if self._live:
                self._live.add(piece.samples)
                fresh = fresh or bool(len(points))
        return self._live.update() if self._live and fresh else None

    def _grow_round(self, points: np.ndarray) -> None:
        """Start again from the top of the log, on a larger open box."""
        self._low = np.minimum(self._low, points.min(0) - SPARE_METRES)
        self._high = np.maximum(self._high, points.max(0) + SPARE_METRES)
        x, y = np.transpose([self._low, self._high])
        box = open_box(Samples(x=x, y=y), self._cell)
        self._reader, self._live = (
            RunReader(self._folder),
            LiveMap(box, self._method, cell=box.cell),
        )
