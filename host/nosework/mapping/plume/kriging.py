"""The gas that the plume leaves unexplained, as two fields whose sizes the readings choose.

Streaks run along the wind, and are as strong as the gas that might be there. Haze is the same
in all directions. Where the plume fits badly they grow, and the map becomes plain
interpolation.
"""

from dataclasses import dataclass

import numpy as np

from nosework.mapping.plume.floor import ACROSS_BLOCK, CHEQUER, Floor
from nosework.mapping.solver.cholesky import Cholesky
from nosework.mapping.solver.stencil import StencilMatrix

STREAK_WIDTH, HAZE_WIDTH = 1.0, 3.0  # metres
CALM = 0.2  # in wind slower than this, streaks turn round
# The expected sizes of streaks, haze and puffs, and how many readings that belief is worth.
SIZES, BELIEFS = np.square([0.5, 0.05, 0.2]), np.array([4.0, 1.0, 4.0])
ROUNDS = 2
NEARBY = 0.15  # metres
# Streaks and puffs grow with the plume, with the readings nearby and with the typical reading.
STREAK_SHARES, PUFF_SHARES = np.array([1.0, 0.25, 0.01]), np.array([1.0, 0.2, 0.02])
HAZE_GROWTH = 10.0  # with the square of the readings nearby
PUFF_RADIUS = 0.25  # metres: readings this close together see the same puffs
CHEQUER_SHARE = 0.3


@dataclass(frozen=True)
class Residual:
    """What is to be kriged: `misfit` is the readings less the expected gas."""

    weight: np.ndarray
    misfit: np.ndarray
    noise: float
    trends: np.ndarray  # [cell, trend]: maps of which about one more or less may be needed
    plume_power: np.ndarray  # the expected square of the plume
    excess: np.ndarray  # the readings above the background


@dataclass(frozen=True)
class _Fit:
    mean: np.ndarray
    variance: np.ndarray
    fields: np.ndarray  # [cell, field]
    parts: np.ndarray  # [cell, field]: the covariance of each with their sum


class Kriging:
    def __init__(self, floor: Floor, stretch: float) -> None:
        self._floor, self._stretch = floor, stretch
        self._one, self._two = Cholesky(floor.stencil, 1), Cholesky(floor.stencil, 2)
        self._smooth = floor.smoothness([1.0])
        self._haze = self._smooth.plus_diagonal(np.array(floor.cell / HAZE_WIDTH) ** 2)

    def streaks(self, wind: np.ndarray) -> StencilMatrix:
        floor = self._floor
        middle = wind.T[:, floor.blocks].mean(1)
        along = (middle[:, None] * ACROSS_BLOCK).sum(0) / (np.hypot(*middle) + CALM)
        precision = self._smooth.plus_diagonal(np.array(floor.cell / STREAK_WIDTH) ** 2)
        precision.add_squares(floor.blocks, np.zeros(4, int), self._stretch * along)
        chequer = np.repeat(self._stretch * CHEQUER_SHARE * CHEQUER, along.shape[1], 1)
        precision.add_squares(floor.blocks, np.zeros(4, int), chequer)
        return precision

    def variance(self, precision: StencilMatrix) -> np.ndarray:
        self._one.factorise(precision)
        return self._one.inverse_diagonal()[:, 0, 0]

    def ignorance(self, streaks: StencilMatrix, weight: np.ndarray) -> np.ndarray:
        """The share of a streak's variance that readings of these weights would leave."""
        before = self.variance(streaks)
        return self.variance(streaks.plus_diagonal((10 * weight / before)[:, None])) / before

    def fit(self, streaks: StencilMatrix, given: Residual) -> tuple[np.ndarray, np.ndarray]:
        """The residual's mean and variance, with sizes from MacKay's evidence updates."""
        weight, squares = given.weight, given.excess**2
        power, seen, nearby = self._floor.blur(
            np.stack([given.plume_power, weight * squares, weight], 1), NEARBY
        ).T
        typical = max(weight @ squares**2 / (weight @ squares + 1e-12), given.noise**2)
        levels = np.array([power, seen / (nearby + 0.02), np.full(len(power), typical)])
        envelope = np.sqrt(STREAK_SHARES @ levels / self.variance(streaks))
        loads = np.stack([envelope, np.sqrt(1 + HAZE_GROWTH * levels[1])], 1)
        crowd = self._floor.crowd(weight > 0, PUFF_RADIUS).clip(1)
        puffiness = PUFF_SHARES @ levels * (1 + weight) / 2

        priors, sizes = (streaks, self._haze), SIZES
        for _ in range(ROUNDS):
            errors = given.noise**2 + sizes[2] * puffiness
            precision = weight / errors / crowd
            fit = self._solve(priors, sizes, loads, precision, given)
            fields = fit.fields.T[..., None].copy()
            energies = [np.vdot(f, prior @ f) for prior, f in zip(priors, fields, strict=True)]
            puffs = (weight > 0) * sizes[2] * puffiness / errors  # their share of each error
            energies.append(sizes[2] * puffs @ (crowd * precision * (given.misfit - fit.mean) ** 2))
            counts = *(precision @ fit.parts), puffs @ (1 - precision * fit.parts.sum(1))
            sizes = (energies + BELIEFS * SIZES) / (np.clip(counts, 0, None) + BELIEFS)
        precision = weight / (given.noise**2 + crowd * sizes[2] * puffiness)
        fit = self._solve(priors, sizes, loads, precision, given)
        return fit.mean, fit.variance

    def _solve(
        self,
        priors: tuple[StencilMatrix, ...],
        sizes: np.ndarray,
        loads: np.ndarray,
        precision: np.ndarray,
        given: Residual,
    ) -> _Fit:
        """Universal kriging: the trends are fitted to what the fields leave of them."""
        matrix, pulled = StencilMatrix.zeros(self._floor.stencil, 2), precision[:, None] * loads
        for field, prior in enumerate(priors):
            matrix.blocks[..., field, field] = prior.blocks[..., 0, 0] / sizes[field]
        matrix.blocks[:, 0] += pulled[:, :, None] * loads[:, None]
        self._two.factorise(matrix)
        columns = np.column_stack([given.misfit, given.trends])
        fields = self._two.solve(pulled[:, :, None] * columns[:, None])
        left = columns - np.einsum("cf,cfk->ck", loads, fields)
        gram = (given.trends.T * precision) @ left
        doubt = np.linalg.inv(gram[:, 1:] + np.eye(len(gram)))
        gains = np.append(1, -doubt @ gram[:, 0])
        parts = loads * np.einsum("cfg,cg->cf", self._two.inverse_diagonal(), loads)
        variance = parts.sum(1) + (left[:, 1:] @ doubt * left[:, 1:]).sum(1)
        return _Fit(given.misfit - left @ gains, variance, fields @ gains, parts)
