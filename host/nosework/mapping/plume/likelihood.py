"""How well a leak in each cell explains the patches, in one guess at the air."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax

from nosework.core.jit import kernel
from nosework.mapping.plume.patches import Patches
from nosework.mapping.plume.transport import Air, Carrier

KNEE = 0.03  # of the peak: below it readings are compared as they are, and above it by their roots
LENGTH = 0.5  # metres over which patches share their errors
NUGGET = 4.0  # the errors that they do not share, beside those
OFFSET = 0.2  # and one that they all share
# The errors' size is unknown, and is judged as if from this many independent readings: a few, and
# more for each separate stretch of plume that was sampled.
COUNT, COUNT_A_STRETCH = 20.0, 3.0
LEAST_MISFIT = 0.04
DISTINCT = 0.6  # a further leak gains little by reshaping the plume of another
# A leak's rate is expected to give about the peak reading beside it, in a plume of this width.
PLUME_WIDTH = 0.25
RATE_SPREAD = 0.6  # of its logarithm, with heavy tails
# The hedge's share of the posterior, its share of the evidence, and what it calls nearly the best.
HEDGE, TEMPER, NEARLY = 0.4, 0.25, 0.35
FAINTEST = 0.05  # the share of the gas beside a leak that a nose is taken to notice


@dataclass(frozen=True)
class Explanation:
    """For each leak, given the others at their likeliest: arrays of [leak, cell]."""

    log_posterior: np.ndarray  # not normalised
    rates: np.ndarray

    @property
    def evidence(self) -> float:
        return float(logsumexp(self.log_posterior, axis=1).mean())

    @property
    def cells(self) -> list[int]:
        return self.log_posterior.argmax(1).tolist()


class Likelihood:
    """Compares square roots, roughly, as both puffs and the model's errors grow with the gas."""

    def __init__(self, carrier: Carrier, patches: Patches, leak_radius: float) -> None:
        self.carrier, self.leak_radius = carrier, leak_radius
        shares = patches.shares.T.astype(np.float32)
        self.receptors = carrier.floor.blur(shares, leak_radius).toarray()
        self.peak = max(patches.excess.max(), patches.noise)
        self.knee = max(KNEE * self.peak, patches.noise)
        self.total = patches.excess.clip(0).sum() + 1e-9
        roots = patches.excess / np.sqrt(abs(patches.excess) + self.knee)
        near = np.exp(-cdist(patches.centres, patches.centres) / LENGTH)
        errors = near + np.diag(NUGGET * (0.5 + 1 / patches.weight)) + OFFSET
        lower = cholesky(errors, lower=True)
        self.whitener = solve_triangular(lower, np.eye(len(lower)), lower=True).astype(np.float32)
        self.white = self.whitener @ roots.astype(np.float32)
        stretches = (roots.clip(0) / np.sqrt(self.peak) / (near**2).sum(1)).sum()
        self.count = min(COUNT + COUNT_A_STRETCH * stretches, len(roots))


class Candidates:
    """Every cell as the leak. One adjoint solve for each patch gives its reading for them all."""

    def __init__(self, likelihood: Likelihood, air: Air) -> None:
        self.air, self._likelihood = air, likelihood
        self.factor = likelihood.carrier.factorise(air)
        readings = self.factor.solve(likelihood.receptors, transposed=True)
        self._smelt = np.einsum("cp->c", readings.clip(0, out=readings)) + np.float64(1e-9)
        self._rates = likelihood.total / self._smelt
        _take_roots(readings, self._rates.astype(np.float32), np.float32(likelihood.knee))
        self._shapes = readings @ likelihood.whitener.T
        self._power = np.einsum("cp,cp->c", self._shapes, self._shapes).astype(float)
        carried_off = PLUME_WIDTH * (np.hypot(*air.wind.T) + 0.04) + 3 * air.mixing
        self.usual_rates = likelihood.peak * carried_off
        surprise = np.log(self._rates / self.usual_rates) / RATE_SPREAD
        self.log_prior = -2.5 * np.log1p(surprise**2 / 4) - np.log(len(surprise))

    def explain(self, cells: list[int]) -> Explanation:
        """Move each leak in turn to its likeliest cell. The last goes first, so it may be new."""
        cells, logs = list(cells), np.empty((len(cells), len(self._rates)))
        if len(cells) == 1:
            return Explanation(self._log_posterior([])[None], self._rates[None])
        for leak in [len(cells) - 1, *range(len(cells))]:
            logs[leak] = self._log_posterior(cells[:leak] + cells[leak + 1 :])
            cells[leak] = int(logs[leak].argmax())
        gains = np.linalg.lstsq(self._shapes[cells].T, self._likelihood.white)[0].clip(1e-3) ** 2
        return Explanation(logs, np.outer(gains / gains.sum(), self._rates))

    def chances(self, explanation: Explanation) -> np.ndarray:
        """The posterior, hedged: one puff can pass for a narrow plume, and so for a near leak.

        So in part it takes cells that explain nearly as much as the best for nearly as likely.
        """
        gains = explanation.log_posterior - self.log_prior
        best = gains.max(1, keepdims=True)
        hedged = self.log_prior + TEMPER * gains + 1.5 * (gains - NEARLY * best).clip(max=0)
        sharp = softmax(explanation.log_posterior, axis=1)
        return sharp + HEDGE * (softmax(hedged, axis=1) - sharp)

    def unnoticed(self) -> Explanation:
        """In clean air: the chance that a leak in each cell would not have been smelt yet."""
        smelt = self._smelt * self.usual_rates / self._likelihood.peak
        log_chances = -2 * np.log1p(smelt / FAINTEST) - np.log(len(smelt))
        return Explanation(log_chances[None], self.usual_rates[None])

    def _log_posterior(self, others: list[int]) -> np.ndarray:
        """Against there being no leak at all, with the errors' size integrated out."""
        white, power = self._likelihood.white, self._power
        total = float(white @ white) + 1e-12
        if others:
            basis = np.linalg.qr(self._shapes[others].T)[0]
            white = white - basis @ (basis.T @ white)
            power = (power - np.square(self._shapes @ basis).sum(1)).clip(DISTINCT * power)
        explained = (self._shapes @ white).clip(0) ** 2 / (power + 1e-12)
        misfit = ((float(white @ white) + 1e-12 - explained) / total).clip(0) + LEAST_MISFIT
        return self.log_prior - self._likelihood.count / 2 * np.log(misfit)


@kernel
def _take_roots(readings: np.ndarray, rates: np.ndarray, knee: np.float32) -> None:
    for cell in range(len(rates)):
        rate = rates[cell]
        for patch in range(readings.shape[1]):
            gas = rate * readings[cell, patch] + np.float32(1e-9)
            readings[cell, patch] = gas / np.sqrt(gas + knee)
