"""The eight energies of Gongora, Monroy and Gonzalez-Jimenez, each half a sum of squares.

The state is an array of [free cell, (gas, wind x, wind y)]. An energy that sums squared
differences between neighbours tends to the same integral at any cell size, so only those that
sum plain values, along a wall or over the floor, follow the cell.
"""

from typing import NamedTuple

import numpy as np

from nosework.core.plan import Plan
from nosework.mapping.ledger import Evidence
from nosework.mapping.parameters import Parameters
from nosework.mapping.solver.stencil import Stencil

GAS, WIND_X, WIND_Y = range(3)
TABLE_CELL = 0.1  # the cell for which the parameters are stated
RIGHT, UP = (0, 1), (1, 0)


class Rows(NamedTuple):
    """Linear residuals: row i sums `slopes[t, i] * state[cells[t, i], unknowns[t]]` over t."""

    cells: np.ndarray  # -1 leaves a term out
    unknowns: np.ndarray
    slopes: np.ndarray


class Lattice:
    """A plan's free cells, and what lies beside each."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.stencil = plan, Stencil(plan.free)
        self.here = self.stencil.neighbour(0, 0)
        # Unknown space and the edge of the image are open.
        self._occupancy = np.pad(np.nan_to_num(plan.occupancy), 1)

    def occupancy(self, up: int, right: int) -> np.ndarray:
        at = self.stencil.rows + 1 + up, self.stencil.columns + 1 + right
        return self._occupancy[at].astype(float)

    def link(self, side: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's neighbour on a side and 1 − o between them, or else itself and 0."""
        there = self.stencil.neighbour(*side)
        openness = 1 - np.maximum(self.occupancy(0, 0), self.occupancy(*side))
        return np.where(there < 0, self.here, there), openness * (there >= 0)


def observations(evidence: Evidence, parameters: Parameters) -> np.ndarray:
    """E_gz and E_wz (eq. 6, 11): the precision with which each unknown is held to its readings."""
    return evidence.weight / np.square([parameters.sigma_gz, *[parameters.sigma_wz] * 2])


def regularisation(lattice: Lattice, unknown: int, sigma: float) -> list[Rows]:
    """E_gr and E_wr (eq. 10, 12): neighbours are alike, unless something stands between them."""
    rows = []
    for side in (RIGHT, UP):
        there, openness = lattice.link(side)
        slopes = np.array([-openness, openness]) / sigma
        rows.append(Rows(np.array([lattice.here, there]), np.array([unknown] * 2), slopes))
    return rows


def conservation(lattice: Lattice, sigma: float) -> Rows:
    """E_wc (eq. 14, 15): as much air leaves each block of four cells as enters it."""

    def corners(grid: np.ndarray) -> np.ndarray:
        return np.array([grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]])

    plan = lattice.plan
    # Air may come and go where free space meets the unknown. In walls there is no wind.
    blocks = corners(plan.free | plan.wall).all(0) & corners(plan.free).any(0)
    cells = corners(lattice.stencil.numbers)[:, blocks]
    signs = np.array([[1.0, -1, 1, -1, 1, 1, -1, -1]]).T
    slopes = np.repeat(signs / sigma, cells.shape[1], 1)
    return Rows(
        np.ascontiguousarray(np.tile(cells, (2, 1))), np.repeat([WIND_X, WIND_Y], 4), slopes
    )


def obstacles(lattice: Lattice, sigma: float) -> np.ndarray:
    """E_wo (eq. 17): the precision with which wind towards an obstacle is held to zero."""
    beside = np.zeros((lattice.stencil.size, 3))
    beside[:, WIND_X] = lattice.occupancy(0, -1) ** 2 + lattice.occupancy(0, 1) ** 2
    beside[:, WIND_Y] = lattice.occupancy(-1, 0) ** 2 + lattice.occupancy(1, 0) ** 2
    return beside * (lattice.plan.cell / TABLE_CELL) / sigma**2


def default(lattice: Lattice, sigma: float) -> np.ndarray:
    """E_d (eq. 19): the faint precision that gives a sealed, unvisited room a value."""
    return np.array((lattice.plan.cell / TABLE_CELL / sigma) ** 2)


class Transport:
    """E_gw (eq. 18): gas does not change along the wind. It is the one nonlinear energy."""

    def __init__(self, lattice: Lattice, sigma: float) -> None:
        (right, open_right), (up, open_up) = lattice.link(RIGHT), lattice.link(UP)
        here = lattice.here
        self._cells = np.array([right, up, here, here, here])
        self._ahead = self._cells[:2].astype(np.intp)
        self._weights = np.array([open_right, open_up]) / sigma

    def split(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gas gradient over σ, and the wind, as [axis, cell]; the residual is their product."""
        fields = state.T.copy()
        return (fields[GAS].take(self._ahead) - fields[GAS]) * self._weights, fields[WIND_X:]

    def residual(self, state: np.ndarray) -> np.ndarray:
        return _dot(*self.split(state))

    def along(self, state: np.ndarray, direction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How the residual changes with a and with a², at state + a × direction."""
        (slope, wind), (more_slope, more_wind) = self.split(state), self.split(direction)
        return _dot(slope, more_wind) + _dot(more_slope, wind), _dot(more_slope, more_wind)

    def jacobian(self, state: np.ndarray) -> Rows:
        slope, wind = self.split(state)
        carried = wind * self._weights
        slopes = np.array([*carried, -carried[0] - carried[1], *slope])
        return Rows(self._cells, np.array([GAS, GAS, GAS, WIND_X, WIND_Y]), slopes)

    def gradient(self, state: np.ndarray, residual: np.ndarray) -> np.ndarray:
        """Jᵀ × residual."""
        slope, wind = self.split(state)
        carried = wind * self._weights * residual
        gas = np.bincount(self._ahead.ravel(), carried.ravel(), len(state)) - carried.sum(0)
        return np.stack([gas, *(slope * residual)], 1)


def _dot(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return one[0] * other[0] + one[1] * other[1]
