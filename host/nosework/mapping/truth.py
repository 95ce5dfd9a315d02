"""Ground truth, as samples to hold a map against."""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from nosework.core.errors import NoseworkError
from nosework.core.gas_map import GasMap
from nosework.core.grid import Grid
from nosework.core.projection import REMEDY
from nosework.core.samples import Samples


def read_truth(path: Path, projection: str = "") -> Samples:
    """A table of true values, or an .npz file of grids, with a sample at each cell's centre."""
    if path.suffix.lower() != ".npz":
        truth = Samples.read(path, projection=projection or None, signal="rises")
        if truth.projection != projection:
            raise NoseworkError(
                f"{path} is in degrees, and nothing ties the survey to the Earth. {REMEDY}"
            )
        return truth
    try:
        with np.load(path) as file:
            placed = {name: float(file[name]) for name in Grid(cell=1).placement if name in file}
            valid = np.isfinite(file["gas"]) & file.get("valid", file.get("free", True))
            x, y = Grid(**placed).to_map(*np.add(np.nonzero(valid), 0.5))
            names = [name for name in ("gas", "wind_u", "wind_v") if name in file]
            return Samples(x=x, y=y, **{name: file[name][valid] for name in names})
    except (BadZipFile, EOFError, IndexError, KeyError, TypeError, ValueError) as error:
        raise NoseworkError(
            f"{path}: not a ground truth. It needs the grid `gas` and the numbers `cell`, "
            "`origin_x` and `origin_y`, as in a map.npz."
        ) from error


def squared_errors(gas_map: GasMap, truth: Samples) -> np.ndarray:
    """Sums for gas and for wind, of the squared error (row 0) and of the squared truth (row 1)."""
    true = np.stack([truth.gas, truth.wind_u, truth.wind_v], 1)
    error = gas_map.values_at(truth.x, truth.y) - true
    squares = np.where(np.isfinite(error), [error**2, true**2], 0).sum(1)
    return np.stack([squares[:, 0], squares[:, 1:].sum(1)], 1)
