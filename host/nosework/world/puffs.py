"""How one filament moves and where its gas lies, in cells. Kernels inline these functions."""

import math

import numpy as np

AIR, WALL, OUTSIDE = 0, 1, 2
WIDEST = 64  # cells to each side that a filament may cover


def kind_at(kinds: np.ndarray, row: float, column: float) -> int:
    if 0 <= row < kinds.shape[0] and 0 <= column < kinds.shape[1]:
        return kinds[int(row), int(column)]
    return OUTSIDE


def drift(
    kinds: np.ndarray, row: float, column: float, up: float, across: float
) -> tuple[float, float]:
    """Move by less than a cell at a time, sliding along walls, until done or outside."""
    pieces = int(max(abs(up), abs(across))) + 1
    up, across = up / pieces, across / pieces
    for _ in range(pieces):
        if kind_at(kinds, row + up, column) != WALL:
            row += up
        if kind_at(kinds, row, column + across) != WALL:
            column += across
        if kind_at(kinds, row, column) == OUTSIDE:
            break
    return row, column


def spread(
    frame: np.ndarray,
    runs: np.ndarray,
    row: float,
    column: float,
    sigma: float,
    mass: float,
    scratch: np.ndarray,
) -> None:
    """Add a Gaussian over the cells that its centre reaches along a column and then a row.

    So no gas crosses a wall, and what would have stays on this side of it. `runs` gives each
    cell's unbroken run of air: its first and last rows, then its first and last columns.
    """
    reach = min(int(3 * sigma) + 1, WIDEST)
    middle, centre = int(row), int(column)
    down, along, summed = scratch[0], scratch[1], scratch[2]
    _bell(down, row - middle, reach, sigma)
    _bell(along, column - centre, reach, sigma)
    summed[0] = 0
    for index in range(2 * reach + 1):
        summed[index + 1] = summed[index] + along[index]
    top, left = middle - reach, centre - reach
    first, last = max(top, runs[middle, centre, 0]), min(middle + reach, runs[middle, centre, 1])
    total = 0.0
    for at in range(first, last + 1):
        start, end = max(left, runs[at, centre, 2]), min(centre + reach, runs[at, centre, 3])
        total += down[at - top] * (summed[end + 1 - left] - summed[start - left])
    for at in range(first, last + 1):
        start, end = max(left, runs[at, centre, 2]), min(centre + reach, runs[at, centre, 3])
        height = np.float32(mass * down[at - top] / total)
        cells, shape = frame[at, start : end + 1], along[start - left : end + 1 - left]
        for index in range(len(cells)):
            cells[index] += height * shape[index]


def _bell(heights: np.ndarray, fraction: float, reach: int, sigma: float) -> None:
    """A Gaussian at each cell's centre, by a recurrence that needs only three exponentials."""
    scale, offset = -0.5 / (sigma * sigma), 0.5 - fraction - reach
    height, ratio = math.exp(scale * offset * offset), math.exp(scale * (2 * offset + 1))
    change = math.exp(2 * scale)
    for index in range(2 * reach + 1):
        heights[index] = height
        height *= ratio
        ratio *= change
