"""The wind: GW-GMRF's energies, and a steady balance of momentum with a free pressure.

The state is [cell, (wind x, wind y, pressure)]. Wind is in units of the typical reading, so
nothing here depends on how hard it blows.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nosework.mapping import energies
from nosework.mapping.energies import WIND_X
from nosework.mapping.plume.floor import ACROSS_BLOCK, Floor
from nosework.mapping.solver.cholesky import Cholesky
from nosework.mapping.solver.stencil import StencilMatrix

X, Y, PRESSURE = range(3)


class Regime(NamedTuple):
    """Standard deviations of the energies' residuals."""

    rough: float
    leak: float
    wall: float
    momentum: float
    handicap: float  # in nats of evidence


# From air that keeps to the plane of the sensors, to air that passes over whatever is in its way.
REGIMES = (
    Regime(0.6, 0.05, 0.3, 0.04, 0.0),
    Regime(0.6, 0.3, 1.0, 0.15, 9.0),
    Regime(0.3, 2.0, 5.0, 1.0, 14.0),
)
APART = 0.6  # metres between readings whose errors are taken to be independent
STEPS, DAMPING = 4, 0.7
NEWTON = 0.5  # between Picard's linearisation, 0, and Newton's, 1
DRAG = 0.02  # of floor and ceiling, for each metre
STILL = 30.0  # the σ that gives a sealed, unvisited room a wind
NOISE, LEAST_NOISE, NOISE_BELIEF = 0.08, 0.04, 4.0


@dataclass(frozen=True)
class Wind:
    speed: float  # of the typical reading, in m/s: the unit of the rest. 0 if there is no wind
    mean: np.ndarray  # [cell, axis]
    covariance: np.ndarray  # [cell, axis, axis]
    errors: np.ndarray  # [cell, axis, draw]


class WindModel:
    def __init__(self, floor: Floor, viscosity: float) -> None:
        self._floor, self._viscosity = floor, viscosity
        self._plain, self._full = Cholesky(floor.stencil, 2), Cholesky(floor.stencil, 3)
        self._priors = [self._prior(regime) for regime in REGIMES]
        self._volumes = []
        for prior in self._priors:
            self._plain.factorise(prior)
            self._volumes.append(self._plain.log_determinant())
        self._pressure = floor.smoothness([10.0]).plus_diagonal(energies.default(floor, 10 * STILL))

    def fit(self, weight: np.ndarray, readings: np.ndarray, draws: int) -> Wind:
        """The arguments are [cell, axis]."""
        size, squares = self._floor.size, np.square(readings).sum(1)
        if not squares.any():
            still = np.zeros((size, 2))
            return Wind(0.0, still, np.zeros((size, 2, 2)), np.zeros((size, 2, draws)))
        # Each reading counts by its energy, so that neither calm rooms nor a spike set the scale.
        energy = squares.clip(max=np.quantile(squares[squares > 0], 0.98))
        speed = float(np.sqrt(energy @ energy / energy.sum()))
        readings = readings / speed
        few = self._thinned(weight)
        choice = int(np.argmax([self._evidence(i, few, readings) for i in range(len(REGIMES))]))
        wind, precision = self._without_momentum(self._priors[choice], weight, readings)

        base = StencilMatrix.zeros(self._floor.stencil, 3)
        base.blocks[..., :2, :2] = self._priors[choice].plus_diagonal(precision).blocks
        base.blocks[..., 2:, 2:] = self._pressure.blocks
        for step in range(STEPS):
            matrix = StencilMatrix(base.stencil, base.blocks.copy())
            pull = self._add_momentum(matrix, wind, REGIMES[choice].momentum)
            pull[:, :2] += precision * readings
            self._full.factorise(matrix)
            wind += (self._full.solve(pull)[:, :2] - wind) * (DAMPING if step < STEPS - 1 else 1)
        noise = np.random.default_rng(0).standard_normal((size, 3, draws))
        errors = self._full.draw(noise)[:, :2]
        return Wind(speed, wind, self._full.inverse_diagonal()[:, :2, :2], errors)

    def _prior(self, regime: Regime) -> StencilMatrix:
        floor = self._floor
        prior, leak = (
            floor.smoothness([regime.rough] * 2),
            energies.conservation(floor, regime.leak),
        )
        prior.add_squares(leak.cells, leak.unknowns - WIND_X, leak.slopes)
        walls = energies.obstacles(floor, regime.wall)[:, WIND_X:]
        return prior.plus_diagonal(walls + energies.default(floor, STILL))

    def _thinned(self, weight: np.ndarray) -> np.ndarray:
        """Readings along a path share their gusts, and so would always vote for smoothness."""
        seen = np.flatnonzero(weight.any(1))
        squares = self._floor.centres[seen] // APART @ [1, 1j]
        kept, few = seen[np.unique(squares, return_index=True)[1]], np.zeros_like(weight)
        few[kept] = weight[kept].clip(max=1)
        return few

    def _evidence(self, choice: int, weight: np.ndarray, readings: np.ndarray) -> float:
        """The log marginal likelihood of a regime, with a common factor on all σ fitted."""
        precision = weight / NOISE**2
        self._plain.factorise(self._priors[choice].plus_diagonal(precision))
        misfit = np.vdot(precision * readings, readings - self._plain.solve(precision * readings))
        narrowing = self._plain.log_determinant() - self._volumes[choice]
        count = np.count_nonzero(weight)
        return -(count * np.log(abs(misfit) + 1) + narrowing) / 2 - REGIMES[choice].handicap

    def _without_momentum(
        self, prior: StencilMatrix, weight: np.ndarray, readings: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A first wind, and the readings' precision as its misfit shows it (MacKay's update)."""
        precision = weight / NOISE**2
        self._plain.factorise(prior.plus_diagonal(precision))
        wind = self._plain.solve(precision * readings)
        fitted = np.einsum("cii,ci->", self._plain.inverse_diagonal(), precision)
        squares = np.vdot(weight, (wind - readings) ** 2) + NOISE_BELIEF * NOISE**2
        variance = squares / (np.count_nonzero(weight) - fitted + NOISE_BELIEF)
        return wind, weight / max(variance, LEAST_NOISE**2)

    def _add_momentum(self, matrix: StencilMatrix, wind: np.ndarray, sigma: float) -> np.ndarray:
        """Add u·∇u + ∇p + drag − ν∇²u = 0 on each block, about `wind`, and return its pull.

        Viscosity is taken from `wind`. That keeps the stencil's reach at one, for a fifth the cost.
        """
        floor, blocks = self._floor, self._floor.blocks
        corners = wind.T[:, blocks]  # [axis, corner, block]
        middle = corners.mean(1)
        carried = (middle[:, None] * ACROSS_BLOCK).sum(0) + DRAG * floor.cell / 4
        friction = self._viscosity / floor.cell * (floor.laplacian @ floor.blur(wind, floor.cell))
        cells, unknowns = np.tile(blocks, (3, 1)), np.repeat([X, Y, PRESSURE], 4)
        pull = np.zeros(3 * floor.size)
        for axis in (X, Y):
            shear = NEWTON * (ACROSS_BLOCK * corners[axis]).sum(1)
            slopes = np.empty((3, *blocks.shape))
            slopes[:2], slopes[PRESSURE] = shear[:, None] / 4, ACROSS_BLOCK[axis]
            slopes[axis] += carried
            rows = slopes.reshape(cells.shape) / sigma
            matrix.add_squares(cells, unknowns, rows)
            target = ((shear * middle).sum(0) + friction[blocks, axis].mean(0)) / sigma
            places = (3 * cells + unknowns[:, None]).ravel()
            pull += np.bincount(places, (rows * target).ravel(), len(pull))
        return pull.reshape(-1, 3)
