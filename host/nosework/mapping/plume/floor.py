"""Differences and blurs over a plan's free cells."""

import math
from typing import TypeVar

import numpy as np
from scipy import sparse

from nosework.core.plan import Plan
from nosework.mapping import energies
from nosework.mapping.energies import RIGHT, UP, Lattice
from nosework.mapping.solver.stencil import StencilMatrix

Values = TypeVar("Values", np.ndarray, sparse.sparray)

# The difference across a block of four cells, along x and along y, as [axis, corner, 1].
ACROSS_BLOCK = np.array([[-0.5, 0.5, -0.5, 0.5], [-0.5, -0.5, 0.5, 0.5]])[..., None]
CHEQUER = np.array([[1.0, -1, -1, 1]]).T  # the pattern that those differences miss
SMALLEST_SPAN = 5.0  # metres
STABLE_STEP = 0.2
MOST_BLUR_STEPS = 100


class Floor(Lattice):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        stencil = self.stencil
        self.size = stencil.size
        # A scale model has plumes to match, so the estimator's lengths take it for a small room.
        self.cell = max(plan.cell, SMALLEST_SPAN / math.sqrt(self.size))
        self.zoom = self.cell / plan.cell
        self.centres = (np.stack([stencil.columns, stencil.rows], 1) + 0.5) * self.cell
        corners = np.array([stencil.neighbour(*at) for at in ((0, 0), RIGHT, UP, (1, 1))])
        self.blocks = np.ascontiguousarray(corners[:, (corners >= 0).all(0)])  # [corner, block]
        there, openness = np.concatenate([self.link(RIGHT), self.link(UP)], 1)
        where = np.tile(self.here, 2), there.astype(np.int32)
        links = sparse.csr_array((openness, where), (self.size, self.size), np.float32)
        links = links + links.T
        self.laplacian = sparse.csr_array(links - sparse.diags_array(links.sum(1)))

    def smoothness(self, sigmas: list[float]) -> StencilMatrix:
        """The precision of fields, one for each σ, that differ by that much between neighbours."""
        matrix = StencilMatrix.zeros(self.stencil, len(sigmas))
        for unknown, sigma in enumerate(sigmas):
            for rows in energies.regularisation(self, unknown, sigma):
                matrix.add_squares(*rows)
        return matrix

    def crowd(self, seen: np.ndarray, metres: float) -> np.ndarray:
        """About how many of the cells `seen` lie within this distance of each cell."""
        return 2 * math.pi * (metres / self.cell) ** 2 * self.blur(1.0 * seen, metres)

    def blur(self, values: Values, metres: float) -> Values:
        """Spread [cell, ...] by this standard deviation, but not through walls."""
        time = min((metres / self.cell) ** 2 / 2, STABLE_STEP * MOST_BLUR_STEPS)
        steps = math.ceil(time / STABLE_STEP)
        for _ in range(steps):
            values = values + time / steps * (self.laplacian @ values)
        return values
