"""An estimator's result, and its file."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

import numpy as np

import nosework
from nosework.core.errors import NoseworkError
from nosework.core.files import replacing
from nosework.core.grid import Grid
from nosework.core.leaks import LeakEstimate, Verdict, credible_region
from nosework.core.projection import to_degrees
from nosework.core.species import grams_per_hour

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from nosework.core.samples import Samples

FORMAT_VERSION = 2


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GasMap(Grid):
    """A map of gas and wind, and what it says of a leak. A notebook shows it as its picture.

    Grids are [row, column] over the whole plan: NaN off the free cells, and None where the method
    has none. The fields are the entries of map.npz.
    """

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
    cleared: np.ndarray | None = None  # the floor that a `clean` verdict speaks for

    # The rest are not grids.
    verdict: Verdict | None = None  # None from a method that seeks no source
    reason: str = ""  # one sentence: why, and what would settle it
    sources: np.ndarray | None = None  # rows of x, y and strength, strongest first
    source_heights: np.ndarray | None = None  # metres, for each of those
    source_rates: np.ndarray | None = None  # rows of rate, low and high, in `unit` × m³/s
    height: float | None = None  # of the layer that the grids show
    heights: np.ndarray | None = None  # of all the survey's layers
    unit: str = ""
    species: str = ""
    projection: str = ""  # ties x and y to the Earth, in PROJ's terms
    samples_used: int = 0
    samples_skipped: int = 0
    values_skipped: int = 0  # gaps in the samples that were used

    @cached_property
    def leaks(self) -> tuple[LeakEstimate, ...]:
        """Each leak that the map names, strongest first. Under `gas` they are best guesses."""
        if self.sources is None or self.verdict == "clean":
            return ()
        total, grams = float(self.sources[:, 2].sum()) or 1, grams_per_hour(self.unit, self.species)
        leaks = []
        for row, (x, y, strength) in enumerate(self.sources.tolist()):
            leak = replace(self.leak_at(x, y), strength=strength, share=strength / total)
            if self.source_heights is not None and math.isfinite(self.source_heights[row]):
                leak = replace(leak, z=float(self.source_heights[row]))
            if self.source_rates is not None and np.isfinite(self.source_rates[row]).all():
                rate, low, high = self.source_rates[row].tolist()
                leak = replace(leak, rate=rate, rate_90=(low, high))
                if grams:
                    interval = grams * low, grams * high
                    leak = replace(leak, grams_per_hour=grams * rate, grams_per_hour_90=interval)
            leaks.append(leak)
        return tuple(leaks)

    @property
    def likeliest_source(self) -> LeakEstimate | None:
        """The strongest leak, or else the likeliest cell. None in clean air."""
        if self.leaks:
            return self.leaks[0]
        if self.region is None or self.source_probability is None:
            return None
        row, column = np.unravel_index(np.nanargmax(self.source_probability), self.free.shape)
        x, y = self.to_map(row + 0.5, column + 0.5)
        return self.leak_at(float(x), float(y))

    def leak_at(self, x: float, y: float) -> LeakEstimate:
        if not self.projection:
            return LeakEstimate(x, y)
        latitude, longitude = (round(float(each), 8) for each in to_degrees(self.projection, x, y))
        return LeakEstimate(x, y, latitude=latitude, longitude=longitude)

    @cached_property
    def region(self) -> np.ndarray | None:
        """A grid of booleans: the fewest cells that hold the leak nine times in ten."""
        chance = self.source_probability
        if chance is None or self.verdict == "clean" or not np.nansum(chance):
            return None
        return credible_region(chance)

    @property
    def region_area(self) -> float | None:
        """The square metres of `region`."""
        return None if self.region is None else float(self.region.sum() * self.cell**2)

    @property
    def cleared_area(self) -> float | None:
        """The square metres of floor that a `clean` verdict speaks for."""
        if self.cleared is None:
            return None
        return float((self.cleared & self.free).sum() * self.cell**2)

    @property
    def cleared_share(self) -> float | None:
        """The same as a share of the free floor, from 0 to 1."""
        return None if self.cleared is None else float(self.cleared[self.free].mean())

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

    def masked(self, *, or_cleared: bool = False) -> "GasMap":
        """The same map with NaN for the gas that is too uncertain to show."""
        shown = self.known | self.cleared if or_cleared and self.cleared is not None else self.known
        return replace(self, gas=np.where(shown & self.free, self.gas, np.nan))

    def plot(self, samples: "Samples | None" = None, **options: Any) -> "Figure":
        """The picture of map.png as a matplotlib figure. The arguments are those of `draw_map`."""
        return nosework.draw_map(self, samples, **options)

    def _repr_png_(self) -> bytes:
        self.plot().savefig(picture := BytesIO(), format="png")
        return picture.getvalue()

    def save(self, path: str | PathLike[str]) -> None:
        """Write an .npz file with one entry for each attribute that is not None."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        present = {name: value for name, value in values.items() if value is not None}
        with replacing(Path(path)) as scratch, scratch.open("wb") as file:
            np.savez(file, format_version=FORMAT_VERSION, **present)

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "GasMap":
        """Open a map.npz of this release, or of an earlier one."""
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
        verdict = f", {self.verdict}" if self.verdict else ""
        return f"<GasMap: {self.method}, {self.free.shape} cells of {self.cell:g} m{verdict}>"
