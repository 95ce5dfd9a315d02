"""Where a grid of square cells lies in the map's frame."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, kw_only=True, eq=False)
class Grid:
    """Cells are [row, column], row 0 the lowest y. The origin is the outer corner of cell 0, 0."""

    cell: float
    origin_x: float = 0.0
    origin_y: float = 0.0
    origin_yaw: float = 0.0

    def to_grid(self, x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The fractional row and column of points; cell 0, 0 spans 0 to 1 in both."""
        east, north = np.subtract(x, self.origin_x), np.subtract(y, self.origin_y)
        along, across = rotate(east, north, -self.origin_yaw)
        return across / self.cell, along / self.cell

    def to_map(self, row: ArrayLike, column: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The x and y of fractional rows and columns; add 0.5 to each for a cell's centre."""
        along, across = np.multiply(column, self.cell), np.multiply(row, self.cell)
        east, north = rotate(along, across, self.origin_yaw)
        return east + self.origin_x, north + self.origin_y

    def outline(self, cells: np.ndarray) -> np.ndarray:
        """The edges round a mask of cells, as [edge, end, (x, y)]."""
        edges = []
        for axis, along in ((0, (0, 1)), (1, (1, 0))):
            starts = np.argwhere(np.diff(cells, axis=axis, prepend=False, append=False))
            edges.append(np.stack([starts, starts + along], axis=1))
        corners = np.concatenate(edges)
        return np.stack(self.to_map(corners[..., 0], corners[..., 1]), axis=-1)

    @property
    def placement(self) -> dict[str, float]:
        """The keywords that put another grid in the same place."""
        names = ("cell", "origin_x", "origin_y", "origin_yaw")
        return {name: getattr(self, name) for name in names}


def rotate(x: np.ndarray, y: np.ndarray, angle: float) -> tuple[np.ndarray, np.ndarray]:
    """Turn vectors counter-clockwise."""
    if angle == 0:  # so that a NaN in one component does not spread to the other
        return x, y
    cos, sin = math.cos(angle), math.sin(angle)
    return cos * x - sin * y, sin * x + cos * y
