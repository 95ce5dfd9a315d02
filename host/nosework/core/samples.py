"""Readings of gas and wind, each at a place and a time."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import nosework
from nosework.core.errors import NoseworkError

COLUMNS = ("t", "x", "y", "gas", "wind_u", "wind_v", "recording")


class Samples:
    """Columns of equal length, in seconds, metres and m/s in the map's frame; NaN where missing.

    Rows with one `recording` number share a clock, and are aged from the newest of them. `unit`
    is the unit of gas, if known, and `notes` say how a file was read. A scalar fills its column.
    """

    def __init__(
        self,
        *,
        x: ArrayLike,
        y: ArrayLike,
        gas: ArrayLike = np.nan,
        wind_u: ArrayLike = np.nan,
        wind_v: ArrayLike = np.nan,
        t: ArrayLike = np.nan,
        recording: ArrayLike = 0,
        unit: str = "",
        notes: Sequence[str] = (),
    ) -> None:
        try:
            given = [np.atleast_1d(np.asarray(c, float)) for c in (t, x, y, gas, wind_u, wind_v)]
            columns = np.broadcast_arrays(*given, np.asarray(recording, np.int64))
        except (TypeError, ValueError) as error:
            raise NoseworkError(f"Samples need numeric columns of one length: {error}") from error
        if columns[0].ndim != 1:
            raise NoseworkError(f"Samples need flat columns, not the shape {columns[0].shape}.")
        self.t, self.x, self.y, self.gas, self.wind_u, self.wind_v, self.recording = columns
        self.unit, self.notes = unit, tuple(notes)

    @classmethod
    def read(cls, path: str | PathLike[str], **options: Any) -> "Samples":
        """Read a table or a run log. The options are those of `nosework map`."""
        return nosework.read_samples(Path(path), **options)

    @classmethod
    def join(cls, parts: Sequence["Samples"], *, same_clock: bool = False) -> "Samples":
        """All rows of all parts, which stay separate recordings unless they share a clock."""
        if not parts:
            return cls(x=[], y=[])
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in COLUMNS
        }
        if not same_clock:
            counts = [int(part.recording.max(initial=0)) + 1 for part in parts]
            columns["recording"] += np.repeat(np.cumsum([0, *counts[:-1]]), list(map(len, parts)))
        notes = dict.fromkeys(note for part in parts for note in part.notes)
        return cls(**columns, unit=common_unit([part.unit for part in parts]), notes=list(notes))

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: slice | np.ndarray | int) -> "Samples":
        columns: dict[str, Any] = {name: getattr(self, name)[rows] for name in COLUMNS}
        return Samples(**columns, unit=self.unit, notes=self.notes)

    def __repr__(self) -> str:
        return f"<Samples: {len(self)} rows>"


def common_unit(units: Sequence[str]) -> str:
    """The one unit of gas among those that are stated."""
    stated = sorted(set(units) - {""})
    if len(stated) > 1:
        raise NoseworkError(f"Gas comes in {' and '.join(stated)}. Convert it to one unit first.")
    return stated[0] if stated else ""
