"""Differences and blurs over a plan's free cells."""

import math

import numpy as np
from scipy import sparse

from nosework.mapping import energies
from nosework.mapping.energies import RIGHT, UP, Lattice
from nosework.model.plan import Plan
from nosework.solver.stencil import StencilMatrix

# The difference across a block of four cells, along x and along y, as [axis, corner, 1].
ACROSS_BLOCK = np.array([[-0.5, 0.5, -0.5, 0.5], [-0.5, -0.5, 0.5, 0.5]])[..., None]
STABLE_STEP = 0.2
MOST_BLUR_STEPS = 100


class Floor(Lattice):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        stencil = self.stencil
        self.cell, self.size = plan.cell, stencil.size
        self.centres = (np.stack([stencil.columns, stencil.rows], 1) + 0.5) * plan.cell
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

    def blur(self, values: np.ndarray, metres: float) -> np.ndarray:
        """Spread [cell, ...] by this standard deviation, but not through walls."""
        time = min((metres / self.cell) ** 2 / 2, STABLE_STEP * MOST_BLUR_STEPS)
        steps = math.ceil(time / STABLE_STEP)
        for _ in range(steps):
            values = values + time / steps * (self.laplacian @ values)
        return values
