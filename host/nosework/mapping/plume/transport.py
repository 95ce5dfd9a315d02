"""Steady advection, diffusion and loss of gas (eq. 9), in units of the site's length and wind."""

import numpy as np

from nosework.core.jit import kernel
from nosework.mapping.energies import Lattice
from nosework.mapping.solver.lu import Elimination, Lu

WEST, EAST, SOUTH, NORTH, CENTRE = 3, 5, 1, 7, 4  # in a stencil of three by three
SHARPEN = 0.8  # from linear interpolation upwind, 0, to quadratic, 1, which may ring


class AdvectionDiffusion:
    def __init__(self, floor: Lattice, step: float) -> None:
        self._step, self._neighbours = step, floor.stencil.neighbours
        self._elimination = Elimination(floor.stencil)
        around = [(up, right) for up in (-1, 0, 1) for right in (-1, 0, 1)]
        occupancy = np.stack([floor.occupancy(*side) for side in around], 1)
        self._openness = 1 - np.maximum(occupancy, occupancy[:, [CENTRE]])

    def factorise(self, wind: np.ndarray, diffusivity: np.ndarray | float, loss: float) -> Lu:
        """Solving it turns the rates of leaks into gas. `wind` is [cell, axis]."""
        rows, step = np.zeros(self._neighbours.shape), self._step
        wind, diffusivity = np.ascontiguousarray(wind * step), np.zeros(len(rows)) + diffusivity
        _fill(rows, self._neighbours, self._openness, wind, diffusivity, loss * step**2)
        return self._elimination.factorise(rows)


@kernel
def _fill(
    rows: np.ndarray,
    neighbours: np.ndarray,
    openness: np.ndarray,
    wind: np.ndarray,
    diffusivity: np.ndarray,
    loss: float,
) -> None:
    """Upwind differences along the wind itself, as those along the axes smear a slanting plume.

    What blows in from outside is clean. The form is u·∇c, which makes no gas where a slice of a
    real flow seems to converge.
    """
    for cell in range(len(rows)):
        u, v = wind[cell, 0], wind[cell, 1]
        beside, below = WEST if u > 0 else EAST, SOUTH if v > 0 else NORTH
        corner = beside + below - CENTRE
        clear = min(openness[cell, beside], openness[cell, below], openness[cell, corner])
        slanting = min(abs(u), abs(v)) * clear
        rows[cell, corner] = -slanting
        rows[cell, beside] = (slanting - abs(u)) * openness[cell, beside]
        rows[cell, below] = (slanting - abs(v)) * openness[cell, below]
        straight = beside if abs(u) > abs(v) else below
        opposite = 2 * straight - corner
        inside = min(neighbours[cell, corner], neighbours[cell, opposite]) >= 0
        bend = SHARPEN * inside * slanting * (1 - slanting / (max(abs(u), abs(v)) + 1e-30)) / 2
        rows[cell, corner] += bend
        rows[cell, opposite] += bend
        rows[cell, straight] -= 2 * bend
        total = loss
        for side in range(9):
            if side % 2 and neighbours[cell, side] >= 0:
                between = (diffusivity[cell] + diffusivity[neighbours[cell, side]]) / 2
                rows[cell, side] -= between * openness[cell, side]
            total -= rows[cell, side]
        rows[cell, CENTRE] = total
