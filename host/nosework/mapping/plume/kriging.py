"""The gas map (eq. 18): the posterior's plumes with kriging of the rest, and plain kriging.

Each counts for as much as it predicts stretches that are left out. So where the plumes fit badly,
the map is plain interpolation along the wind.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nosework.mapping.plume.constants import Constants
from nosework.mapping.plume.floor import ACROSS_BLOCK, CHEQUER, Floor
from nosework.mapping.plume.plumes import Plumes
from nosework.mapping.solver.cholesky import Cholesky
from nosework.mapping.solver.stencil import StencilMatrix

CALM = 0.2  # in wind slower than this, streaks turn round
FOLDS, FOLD_SIDE = 3, 0.7  # squares of this side are left out, a third of them at a time
NEARBY = 0.2  # site lengths: readings this close together see the same puffs
FAR = 40.0  # site lengths over which plain kriging falls back to the baseline
MOST_SHARE = 0.85  # of the map with plumes, whose errors away from the path no reading shows
DECISIVE = 4  # the odds of the two maps go as this power of their left-out errors


@dataclass(frozen=True, eq=False)
class NodeReadings:
    weight: np.ndarray
    excess: np.ndarray  # their mean, less what is expected there before any plume
    noise: float


class Kriged(NamedTuple):
    mean: np.ndarray
    variance: np.ndarray
    ignorance: np.ndarray  # the share of the prior variance that good readings there would leave


class Kriging:
    def __init__(self, floor: Floor, stretch: float) -> None:
        self._floor, self._stretch = floor, stretch
        self._factor, self._smooth = Cholesky(floor.stencil, 1), floor.smoothness([1.0])
        squares = floor.centres / FOLD_SIDE
        self._fold = (np.floor(squares.real) + 2 * np.floor(squares.imag)) % FOLDS

    def fit(
        self, given: NodeReadings, plumes: Plumes, wind: np.ndarray, constants: Constants
    ) -> Kriged:
        floor, weight, excess = self._floor, given.weight, given.excess
        typical = max(weight @ excess**4 / (weight @ excess**2 + 1e-300), given.noise**2)
        streaks = self._streaks(wind)
        broad = streaks.plus_diagonal(np.array(floor.step / FAR) ** 2)
        scatter = constants.smoothing**2 + given.noise**2 / typical
        plain = self._krige(broad, np.ones(floor.size), weight / scatter, excess)
        plain = floor.blur(plain.T, NEARBY * plumes.puffiness).T

        # What the plumes leave unexplained is as large as the gas that might be there.
        nearby = floor.blur(plain[0] ** 2, NEARBY)
        size = plumes.mean**2 + plumes.variance + nearby / 3 + typical / 100
        narrow = streaks.plus_diagonal(np.array(floor.step) ** 2)
        self._factor.factorise(narrow)
        before = self._factor.inverse_diagonal()[:, 0, 0]
        crowd = floor.crowd(weight > 0, NEARBY).clip(1)
        errors = (
            given.noise**2
            + (constants.puffs * plumes.puffiness) ** 2 * size * crowd * (1 + weight) / 2
        )
        called_for = (weight / crowd) @ excess / ((weight / crowd) @ plumes.mean + 1e-300)
        expected = np.sqrt(np.clip(plumes.fit * called_for, 0, 2)) * plumes.mean
        shaped = expected + self._krige(
            narrow, np.sqrt(size / before), weight / errors, excess - expected
        )
        left = self._factor.inverse_diagonal()[:, 0, 0] / before
        self._factor.factorise(narrow.plus_diagonal((10 * weight / before)[:, None]))
        ignorance = self._factor.inverse_diagonal()[:, 0, 0] / before

        missed = [excess - shaped[1], excess - plain[1], excess]
        with_plumes, without, whole = np.square(missed) @ (weight / crowd) + 1e-300
        # Where plain kriging predicts well the gas is smooth, and has no plume to draw.
        odds = np.clip(without / with_plumes, 1e-3, 1e3) ** DECISIVE * (without / whole) ** 1.5
        share = 1 - 1 / (1 + constants.plume_odds * odds * plumes.fit / (1.01 - plumes.fit))
        share *= MOST_SHARE
        variance = constants.astray**2 * size * left + (shaped[0] - plain[0]) ** 2 / 4
        return Kriged(share * shaped[0] + (1 - share) * plain[0], variance, ignorance)

    def _streaks(self, wind: np.ndarray) -> StencilMatrix:
        """The precision of a field that changes less along the wind than across it."""
        floor, precision = self._floor, self._smooth.plus_diagonal(np.zeros(1))
        middle = wind.T[:, floor.blocks].mean(1)
        along = (middle[:, None] * ACROSS_BLOCK).sum(0) / (np.hypot(*middle) + CALM)
        precision.add_squares(floor.blocks, np.zeros(4, int), self._stretch * along)
        precision.add_squares(floor.blocks, np.zeros(4, int), CHEQUER * np.hypot(*along[:2]))
        return precision

    def _krige(
        self, prior: StencilMatrix, load: np.ndarray, precision: np.ndarray, values: np.ndarray
    ) -> np.ndarray:
        """Values that are `load` times a field: from all readings, and from those elsewhere."""

        def solve(precision: np.ndarray) -> np.ndarray:
            self._factor.factorise(prior.plus_diagonal((precision * load**2)[:, None]))
            return load * self._factor.solve((precision * load * values)[:, None])[:, 0]

        unseen = sum((out := self._fold == fold) * solve(precision * ~out) for fold in range(FOLDS))
        return np.array([solve(precision), unseen])
