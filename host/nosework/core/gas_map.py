"""An estimator's result, and its file."""

from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from nosework.core.errors import NoseworkError
from nosework.core.files import replacing
from nosework.core.grid import Grid

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GasMap(Grid):
    """Grids over the whole plan: NaN off the free cells, and None where the method has none."""

    method: str
    free: np.ndarray
    wall: np.ndarray
    known: np.ndarray  # the free cells whose gas is certain enough to show
    gas: np.ndarray
    gas_var: np.ndarray
    wind_u: np.ndarray | None = None
    wind_v: np.ndarray | None = None
    wind_u_var: np.ndarray | None = None
    wind_v_var: np.ndarray | None = None
    predictive_var: np.ndarray | None = None  # how much readings vary about `gas`
    confidence: np.ndarray | None = None
    source_probability: np.ndarray | None = None  # sums to 1; None in clean air too
    information: np.ndarray | None = None  # nats that a reading in each cell is expected to give
    sources: np.ndarray | None = None  # not a grid: rows of x, y and strength, strongest first
    unit: str = ""
    samples_used: int = 0
    samples_skipped: int = 0
    values_skipped: int = 0  # gaps in the samples that were used

    def values_at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Rows of gas, wind_u and wind_v in the cells at some points; NaN where there is none."""
        rows, columns = np.floor(self.to_grid(x, y))
        height, width = self.free.shape
        inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        values = np.full((len(rows), 3), np.nan)
        for field, grid in enumerate((self.gas, self.wind_u, self.wind_v)):
            if grid is not None:
                values[inside, field] = grid[rows[inside].astype(int), columns[inside].astype(int)]
        return values

    def save(self, path: str | PathLike[str]) -> None:
        """Write an .npz file with one entry for each attribute that is not None."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        present = {name: value for name, value in values.items() if value is not None}
        with replacing(Path(path)) as scratch, scratch.open("wb") as file:
            np.savez(file, format_version=FORMAT_VERSION, **present)

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "GasMap":
        try:
            with np.load(path) as file:
                values = {name: file[name] for name in file.files}
            if values.pop("format_version") > FORMAT_VERSION:
                raise NoseworkError(f"{path}: a newer nosework wrote this map. Upgrade to read it.")
            return cls(**{name: v if v.ndim else v.item() for name, v in values.items()})
        except OSError as error:
            raise NoseworkError(f"{path}: {error.strerror}. Check the path.") from error
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise NoseworkError(
                f"{path}: not a map. Give a map.npz that nosework wrote."
            ) from error

    def __repr__(self) -> str:
        return f"<GasMap: {self.method}, {self.free.shape} cells of {self.cell:g} m>"
