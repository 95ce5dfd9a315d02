"""Differences and blurs over a plan's free cells, and the coarser cells that the air is solved on.

Lengths are in units of the site's own length ℓ (eq. 1), so no result depends on the metre.
"""

import math
from typing import TypeVar

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from nosework.core.plan import Plan
from nosework.mapping import energies
from nosework.mapping.energies import RIGHT, UP, Lattice
from nosework.mapping.plume.transport import AdvectionDiffusion
from nosework.mapping.solver.stencil import StencilMatrix

Values = TypeVar("Values", np.ndarray, sparse.sparray)

# The difference across a block of four cells, along x and along y, as [axis, corner, 1].
ACROSS_BLOCK = np.array([[-0.5, 0.5, -0.5, 0.5], [-0.5, -0.5, 0.5, 0.5]])[..., None]
CHEQUER = np.array([[1.0, -1, -1, 1]]).T  # the pattern that those differences miss
STABLE_STEP, MOST_BLUR_STEPS = 0.2, 100
# Half the map's resolution costs a fifth as much, and serves unless the site's spaces are narrow.
FINE_STEP = 0.105
FEW_NODES, MOST_FINE_NODES, MOST_NODES = 2000, 8000, 30_000
STILL_JOINED = 0.97  # the share of the floor that coarser cells must leave in one piece


class Floor(Lattice):
    def __init__(self, plan: Plan, length: float) -> None:
        super().__init__(plan)
        stencil = self.stencil
        self.size, self.length, self.step = stencil.size, length, plan.cell / length
        self.centres = (stencil.columns + 0.5 + 1j * (stencil.rows + 0.5)) * self.step
        corners = np.array([stencil.neighbour(*at) for at in ((0, 0), RIGHT, UP, (1, 1))])
        self.blocks = np.ascontiguousarray(corners[:, (corners >= 0).all(0)])  # [corner, block]
        there, openness = np.concatenate([self.link(RIGHT), self.link(UP)], 1)
        where = np.tile(self.here, 2), there.astype(np.int32)
        links = sparse.csr_array((openness, where), (self.size, self.size), np.float32)
        self.links = sparse.csr_array(links + links.T)
        self.links.eliminate_zeros()
        self.laplacian = sparse.csr_array(self.links - sparse.diags_array(self.links.sum(1)))
        # Towards the unknown or off the plan, where a cell is at such an edge, and otherwise 0.
        self.outwards = sum(
            (right + 1j * up) * (stencil.neighbour(up, right) < 0) * (self.occupancy(up, right) < 1)
            for up, right in ((0, 1), (1, 0), (0, -1), (-1, 0))
        ) + np.zeros(self.size)

    def smoothness(self, sigmas: list[float]) -> StencilMatrix:
        """The precision of fields, one for each σ, that differ by that much between neighbours."""
        matrix = StencilMatrix.zeros(self.stencil, len(sigmas))
        for unknown, sigma in enumerate(sigmas):
            for rows in energies.regularisation(self, unknown, sigma):
                matrix.add_squares(*rows)
        return matrix

    def crowd(self, seen: np.ndarray, radius: float) -> np.ndarray:
        """About how many of the cells `seen` lie within this distance of each cell."""
        return 2 * math.pi * (radius / self.step) ** 2 * self.blur(1.0 * seen, radius)

    def blur(self, values: Values, radius: float) -> Values:
        """Spread [cell, ...] by this standard deviation, but not through walls."""
        time = min((radius / self.step) ** 2 / 2, STABLE_STEP * MOST_BLUR_STEPS)
        steps = math.ceil(time / STABLE_STEP)
        for _ in range(steps):
            values = values + time / steps * (self.laplacian @ values)
        return values


class Mesh(Floor):
    """Nodes that are squares of the map's cells, but never so large as to shut a door."""

    def __init__(self, fine: Floor) -> None:
        at = np.array([fine.stencil.rows, fine.stencil.columns])
        narrow = fine.size <= (MOST_FINE_NODES if fine.step > FINE_STEP else FEW_NODES)
        factor = 1 if narrow else max(math.ceil(math.sqrt(fine.size / MOST_NODES)), 2)
        while not _joined(fine.plan, plan := fine.plan.at_cell(factor * fine.plan.cell), factor):
            factor -= 1
        super().__init__(plan, fine.length)
        self.fine, self.factor = fine, factor
        self.node_of = self.stencil.numbers[tuple(at // factor)]  # for each of the map's cells
        # Cells that a thickened wall has swallowed go to the nearest node on their own side.
        if (lost := self.node_of < 0).any():
            kept = np.flatnonzero(~lost)
            nearest = dijkstra(fine.links, False, kept, True, True, min_only=True)[2]
            for cell in np.flatnonzero(nearest < 0):  # in a pocket with no node
                nearest[cell] = kept[np.searchsorted(kept, cell).clip(max=len(kept) - 1)]
            self.node_of = self.node_of[nearest]
        self.area = np.bincount(self.node_of, minlength=self.size)  # in the map's cells
        self.transport = AdvectionDiffusion(self, self.step)

    def scatter(self, values: np.ndarray, radius: float, times: int = 1) -> np.ndarray:
        """Spread [node, ...] with a sharp peak and long tails, as errors of place are spread."""
        factor = self.transport.factorise(np.zeros((self.size, 2)), radius**2 / 2, 1.0)
        spread = values.reshape(self.size, -1)
        scale = abs(spread).max(0) + 1e-300  # as the solver works in single precision
        spread = spread / scale
        for _ in range(times):
            spread = factor.solve(spread * self.step**2)
        return (spread * scale).reshape(values.shape)

    def openings(self, edge: np.ndarray) -> sparse.csr_array:
        """The matrix that averages the nodes of `edge` over each door-sized stretch of it."""
        stencil, mask = self.stencil, np.zeros(self.plan.free.shape, bool)
        at = stencil.rows[edge], stencil.columns[edge]
        mask[at] = True
        labels = [
            ndimage.label(mask, np.ones((3, 3)))[0][at],
            *(each * self.step // 2 for each in at),
        ]
        stretch = np.unique(labels, axis=1, return_inverse=True)[1]
        count = len(stretch)
        member = sparse.csr_array((np.ones(count), (np.arange(count), stretch)), (count, count))
        return sparse.csr_array(member / member.sum(0).clip(1) @ member.T)

    def refine(self, values: np.ndarray) -> np.ndarray:
        """[node, ...] as smooth values of the map's cells."""
        return self.fine.blur(values[self.node_of], 0.4 * self.step * (self.factor > 1))


def site_length(plan: Plan) -> float:
    """Eq. 1: the clearance from walls and edges that a quarter of the floor exceeds."""
    clearance = ndimage.distance_transform_edt(np.pad(plan.free, 1))
    return plan.cell * max(float(np.quantile(clearance[clearance > 0], 0.75)), 3.0)


def _joined(fine: Plan, coarse: Plan, factor: int) -> bool:
    """Whether each piece of the floor stays, nearly whole, in one piece."""
    if factor == 1:
        return True
    rows, columns = np.nonzero(fine.free)
    before = ndimage.label(fine.free)[0][rows, columns]
    after = ndimage.label(coarse.free)[0][rows // factor, columns // factor]
    kept = after > 0
    if kept.mean() < 0.6:
        return False
    overlap = sparse.coo_array((np.ones(kept.sum()), (before[kept], after[kept]))).tocsr()
    return bool(overlap.max(axis=1).sum() >= STILL_JOINED * kept.sum())
