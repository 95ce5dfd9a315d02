"""The cells that a map covers, and which of them a sample belongs to."""

import math

import numpy as np

from nosework.core.errors import NoseworkError
from nosework.core.jit import kernel
from nosework.core.plan import DEFAULT_CELL, Plan, check_cell
from nosework.core.poses import strays
from nosework.core.samples import Samples
from nosework.mapping.methods import DEFAULT_METHOD, estimator_for

MOST_FREE_CELLS = 500_000
MOST_CELLS = 20_000_000  # walls and unknown space too, as every grid of a map covers them
SNAP_METRES = 0.3
TABLE_TOP_METRES, CELLS_ACROSS_A_TABLE = 2.0, 50
MOST_BOX_CELLS = 40_000  # where there is no plan, and no cell is given
ROUND_SIZES = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)
UPWIND = 0.6  # of the samples' span
# Samples that span less than this are from one place, which is taken to be in a room.
ONE_PLACE_METRES, ROOM_METRES = 0.15, 6.0


class Area:
    """A plan on the map's cells. Free cells are numbered row by row."""

    def __init__(self, drawn: Plan, cell: float | None) -> None:
        cell = site_cell(drawn) if cell is None else cell
        check_cell(cell)
        cells = math.prod(drawn.shape_at(cell))
        if cells > MOST_CELLS:
            _check_size(cell, cells * float(drawn.free.mean()), cells)
        self._drawn = drawn
        self.plan = drawn.at_cell(cell)
        self.size = int(self.plan.free.sum())
        _check_size(cell, self.size, cells)
        if not self.size:
            raise NoseworkError(
                f"The plan has no free cell of {cell:g} m. "
                + ("Use a smaller --cell." if drawn.free.any() else "Check its `negate` value.")
            )
        self._numbers = np.full(self.plan.free.shape, -1, np.int32)
        self._numbers[self.plan.free] = np.arange(self.size)
        self.centres = np.array(self.plan.to_map(*np.add(np.nonzero(self.plan.free), 0.5)))

    @property
    def layer_thickness(self) -> float:
        """Heights this close make one layer: a hand's span or two, and more on a large site."""
        side = math.sqrt(self.size) * self.plan.cell
        return min(side / 15, 0.3 + side / 200)

    def locate(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The free cell of each point, or of one near it on its own side of the walls, or -1."""
        cell, found = self.plan.cell, np.empty(len(x), np.int64)
        drawn = self._drawn.occupancy, cell / self._drawn.cell
        _locate(self._numbers, *drawn, SNAP_METRES / cell, *self.plan.to_grid(x, y), found)
        return found

    def spread(self, values: np.ndarray) -> np.ndarray:
        """A value for each free cell as a grid, with NaN or False elsewhere."""
        grid = np.full(self.plan.free.shape, False if values.dtype == bool else np.nan)
        grid[self.plan.free] = values
        return grid


def site_cell(plan: Plan) -> float:
    """0.1 m, but finer on a table top and coarser where that would be too many. Never sub-pixel."""
    floor, whole = (count * plan.cell**2 for count in (plan.free.sum(), plan.free.size))
    fitting = math.sqrt(max(floor / MOST_FREE_CELLS, whole / MOST_CELLS)) * 1.02
    usual = _usual_cell(math.sqrt(floor or whole))
    return max(plan.cell, usual if fitting <= max(usual, plan.cell) else _round_up(fitting))


def open_box(samples: Samples, cell: float | None, method: str = DEFAULT_METHOD) -> Plan:
    """A plan without walls round the samples, and upwind of them if the method seeks a source."""
    samples = samples[np.isfinite(samples.x + samples.y)]
    if not len(samples):
        raise NoseworkError("No sample has a position. Check the x and y columns.")
    kept = ~strays(samples.x + 1j * samples.y)
    low, high = (np.array([f(samples.x[kept]), f(samples.y[kept])]) for f in (np.min, np.max))
    span = float((high - low).max())
    span = span if span > ONE_PLACE_METRES else ROOM_METRES
    margins = np.full((2, 2), min(1.0, span / 2))  # [below or above, axis]
    if estimator_for(method).seeks_source:
        margins = np.maximum(margins, span / 4) + UPWIND * span * _upwind_sides(samples)
    low, high = low - margins[0], high + margins[1]
    if cell is None:
        fitting = math.sqrt(min(math.prod((high - low).tolist()), 1e300) / MOST_BOX_CELLS)
        usual = _usual_cell(span)
        cell = usual if fitting <= usual else _round_up(fitting)
        low, high = low - cell * (cell > DEFAULT_CELL), high + cell * (cell > DEFAULT_CELL)
    check_cell(cell)
    corner = np.floor(low / cell)
    columns, rows = np.floor(high / cell) + 1 - corner
    _check_size(cell, rows * columns, rows * columns)
    origin_x, origin_y = (corner * cell).tolist()
    return Plan(
        np.zeros((int(rows), int(columns))), cell=cell, origin_x=origin_x, origin_y=origin_y
    )


def _upwind_sides(samples: Samples) -> np.ndarray:
    """[below or above, axis]: whether the wind often comes from that side."""
    wind = np.array([samples.wind_u, samples.wind_v])
    wind = wind[:, np.isfinite(wind).all(0)]
    often = np.array([wind, -wind]) > 0.6 * np.hypot(*wind)
    return often.sum(2) > 0.15 * wind.shape[1]


def _usual_cell(across: float) -> float:
    return DEFAULT_CELL if across >= TABLE_TOP_METRES else _round_up(across / CELLS_ACROSS_A_TABLE)


def _round_up(metres: float) -> float:
    decade = 10.0 ** math.floor(math.log10(metres))
    return next(size for step in ROUND_SIZES if (size := float(f"{step * decade:.2g}")) >= metres)


def describe_extent(x: np.ndarray, y: np.ndarray) -> str:
    ends = [round(float(end), 1) for end in (x.min(), x.max(), y.min(), y.max())]
    return "x {} to {} m, y {} to {} m".format(*ends)


def _check_size(cell: float, free: float, cells: float) -> None:
    count, most, kind = max(
        (free, MOST_FREE_CELLS, "free cells"),
        (cells, MOST_CELLS, "cells in all"),
        key=lambda limit: limit[0] / limit[1],
    )
    if count > most:
        fits = min(cell * math.sqrt(count / most) * 1.02, 1e300)
        digit = 10 ** (math.floor(math.log10(fits)) - 1)
        raise NoseworkError(
            f"At {cell:g} m the map has {count:,.0f} {kind}, and the limit is {most:,}. "
            f"Use --cell {math.ceil(fits / digit) * digit:.2g}."
        )


@kernel
def _locate(
    numbers: np.ndarray,
    occupancy: np.ndarray,
    pixels_a_cell: float,
    snap: float,
    rows: np.ndarray,
    columns: np.ndarray,
    found: np.ndarray,
) -> None:
    height, width = numbers.shape
    for i in range(len(rows)):
        # The nudge keeps a point on a cell's lower edge in that cell: 0.3 / 0.1 is below 3.
        row, column, found[i] = rows[i] + 1e-9, columns[i] + 1e-9, -1
        if not (-snap <= row <= height + snap and -snap <= column <= width + snap):
            continue
        if 0 <= row < height and 0 <= column < width:
            found[i] = numbers[int(row), int(column)]
            if found[i] >= 0:
                continue
        # Coarse cells thicken walls. A point that they swallow must come out on its own side.
        in_the_open = _pixel(occupancy, row * pixels_a_cell, column * pixels_a_cell) < 1
        nearest = snap + in_the_open
        span = int(nearest) + 1
        for r in range(max(0, int(row) - span), min(height, int(row) + span + 1)):
            for c in range(max(0, int(column) - span), min(width, int(column) + span + 1)):
                up, right = r + 0.5 - row, c + 0.5 - column
                away = math.hypot(max(abs(up) - 0.5, 0.0), max(abs(right) - 0.5, 0.0))
                if numbers[r, c] < 0 or away > nearest:
                    continue
                steps = int(2 * pixels_a_cell * math.hypot(up, right)) + 1
                crossed = False
                for step in range(steps if in_the_open else 0):
                    y = (row + up * step / steps) * pixels_a_cell
                    x = (column + right * step / steps) * pixels_a_cell
                    crossed |= _pixel(occupancy, y, x) == 1
                if not crossed:
                    found[i], nearest = numbers[r, c], away


@kernel
def _pixel(occupancy: np.ndarray, row: float, column: float) -> float:
    inside = 0 <= row < occupancy.shape[0] and 0 <= column < occupancy.shape[1]
    return occupancy[int(row), int(column)] if inside else math.nan
