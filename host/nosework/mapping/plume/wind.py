"""One state's field of wind (eq. 7): smooth, kept out of walls, and true to mass and momentum.

The state is [cell, (wind x, wind y, pressure)]. Wind is in units of the typical reading, so
nothing here depends on how hard it blows.
"""

from dataclasses import dataclass

import numpy as np

from nosework.mapping import energies
from nosework.mapping.energies import WIND_X
from nosework.mapping.plume.constants import Constants
from nosework.mapping.plume.floor import ACROSS_BLOCK, Floor
from nosework.mapping.solver.cholesky import Cholesky
from nosework.mapping.solver.stencil import StencilMatrix

X, Y, PRESSURE = range(3)
# From air that keeps to the plane of the sensors, to air that passes over what is in its way.
LOOSENESS = (1.0, 16.0)
HANDICAP = 20  # nats of evidence that the looser must gain
GUSTS = 0.1  # a first guess at the readings' scatter, until their misfit shows it
STEPS, DAMPING = 3, 0.7
NEWTON = 0.5  # between Picard's linearisation, 0, and Newton's, 1
SEALED = 1e-3  # the faint precision that gives a sealed, unvisited room a wind


@dataclass(frozen=True)
class Wind:
    mean: np.ndarray  # [cell, axis]
    covariance: np.ndarray  # [cell, axis, axis]
    errors: np.ndarray  # [cell, axis, draw]


class WindModel:
    def __init__(self, floor: Floor, viscosity: float, constants: Constants) -> None:
        self._floor, self._viscosity, self._constants = floor, viscosity, constants
        self._plain, self._full = Cholesky(floor.stencil, 2), Cholesky(floor.stencil, 3)
        self._faint = np.array(SEALED * floor.step**2)
        self._priors = [self._prior(loose) for loose in LOOSENESS]
        self._volumes = []
        for prior in self._priors:
            self._plain.factorise(prior)
            self._volumes.append(self._plain.log_determinant())
        self._pressure = floor.smoothness([10.0]).plus_diagonal(self._faint)

    def fit(self, weight: np.ndarray, readings: np.ndarray, draws: int) -> Wind:
        """`weight` is [cell], and `readings` [cell, axis]. With no draws, momentum is left out."""
        few = self._thinned(weight)
        choice = int(np.argmax([self._evidence(i, few, readings) for i in range(len(LOOSENESS))]))
        precision = self._precision(self._priors[choice], weight[:, None], readings)
        held = self._priors[choice].plus_diagonal(precision)
        self._plain.factorise(held)
        wind = self._plain.solve(precision * readings)
        if not draws:
            return Wind(wind, self._plain.inverse_diagonal(), np.zeros((len(wind), 2, 0)))

        base = StencilMatrix.zeros(self._floor.stencil, 3)
        base.blocks[..., :2, :2], base.blocks[..., 2:, 2:] = held.blocks, self._pressure.blocks
        for step in range(STEPS):
            matrix = StencilMatrix(base.stencil, base.blocks.copy())
            rhs = self._add_momentum(matrix, wind, self._constants.momentum * LOOSENESS[choice])
            rhs[:, :2] += precision * readings
            self._full.factorise(matrix)
            wind += (self._full.solve(rhs)[:, :2] - wind) * (DAMPING if step < STEPS - 1 else 1)
        noise = np.random.default_rng(0).standard_normal((len(wind), 3, draws))
        return Wind(wind, self._full.inverse_diagonal()[:, :2, :2], self._full.draw(noise)[:, :2])

    def _prior(self, looseness: float) -> StencilMatrix:
        floor, sigma = self._floor, self._constants.divergence * looseness
        prior = floor.smoothness([self._constants.roughness] * 2)
        divergence = energies.conservation(floor, sigma)
        prior.add_squares(divergence.cells, divergence.unknowns - WIND_X, divergence.slopes)
        # The paper states this σ for cells of 0.1 m, which here is a tenth of the site's length.
        walls = energies.obstacles(floor, 5 * sigma)[:, WIND_X:] / floor.length
        return prior.plus_diagonal(walls + self._faint)

    def _thinned(self, weight: np.ndarray) -> np.ndarray:
        """Readings along a path share their gusts, and so would always vote for smoothness."""
        seen = np.flatnonzero(weight)
        squares = (self._floor.centres[seen] * 2).round()
        kept, few = seen[np.unique(squares, return_index=True)[1]], np.zeros((len(weight), 1))
        few[kept, 0] = weight[kept].clip(max=1)
        return few

    def _evidence(self, choice: int, weight: np.ndarray, readings: np.ndarray) -> float:
        """The log marginal likelihood of a looseness, with a common factor on all σ fitted."""
        precision = weight / GUSTS**2
        self._plain.factorise(self._priors[choice].plus_diagonal(precision))
        misfit = np.vdot(precision * readings, readings - self._plain.solve(precision * readings))
        narrowing = self._plain.log_determinant() - self._volumes[choice]
        return (
            -np.count_nonzero(weight) * np.log(abs(misfit) + 1) - narrowing / 2 - HANDICAP * choice
        )

    def _precision(
        self, prior: StencilMatrix, weight: np.ndarray, readings: np.ndarray
    ) -> np.ndarray:
        """The readings' precision, as their misfit shows it (MacKay's update)."""
        usual = GUSTS**2
        self._plain.factorise(prior.plus_diagonal(weight / usual))
        wind = self._plain.solve(weight / usual * readings)
        fitted = np.einsum("cii,c->", self._plain.inverse_diagonal(), weight[:, 0] / usual)
        squares = (weight * (wind - readings) ** 2).sum() + 4 * usual
        return weight / max(squares / (2 * np.count_nonzero(weight) - fitted + 4), usual / 4)

    def _add_momentum(self, matrix: StencilMatrix, wind: np.ndarray, sigma: float) -> np.ndarray:
        """Add u·∇u + ∇p − ν∇²u = 0 on each block, about `wind`, and return its right-hand side.

        Viscosity is taken from `wind`. That keeps the stencil's reach at one, for a fifth the cost.
        """
        floor, blocks = self._floor, self._floor.blocks
        corners = wind.T[:, blocks]  # [axis, corner, block]
        middle = corners.mean(1)
        carried = (middle[:, None] * ACROSS_BLOCK).sum(0)
        friction = self._viscosity / floor.step * (floor.laplacian @ floor.blur(wind, floor.step))
        cells, unknowns = np.tile(blocks, (3, 1)), np.repeat([X, Y, PRESSURE], 4)
        rhs = np.zeros(3 * floor.size)
        for axis in (X, Y):
            shear = NEWTON * (ACROSS_BLOCK * corners[axis]).sum(1)
            slopes = np.empty((3, *blocks.shape))
            slopes[:2], slopes[PRESSURE] = shear[:, None] / 4, ACROSS_BLOCK[axis]
            slopes[axis] += carried
            rows = slopes.reshape(cells.shape) / sigma
            matrix.add_squares(cells, unknowns, rows)
            target = ((shear * middle).sum(0) + friction[blocks, axis].mean(0)) / sigma
            places = (3 * cells + unknowns[:, None]).ravel()
            rhs += np.bincount(places, (rows * target).ravel(), len(rhs))
        return rhs.reshape(-1, 3)
