"""Where the gas comes from, averaged over guesses at the wind and at how it mixes."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from nosework.mapping.plume.likelihood import Candidates, Explanation, Likelihood
from nosework.mapping.plume.patches import Patches
from nosework.mapping.plume.transport import Air
from nosework.mapping.plume.wind import Wind
from nosework.mapping.solver.schedule import in_threads

GUESSES = 12  # in pairs, with opposite errors
PLUMES_A_GUESS = 7
MIXING, LOSS = 0.006, 0.015  # where the search for them starts
STILL_AIR = 0.1, 0.05  # the same with no wind: gas fades over the root of their ratio
STEP, MOST_STEPS = 3.0, 4
STEP_COSTS = {"mixing": 2.0, "loss": 4.0}  # in nats of evidence, as are the next three
ANOTHER_LEAK = 1.08, 6.0  # a factor too, as a model's flaws grow as plain as its merits
SURE_OF_A_LEAK = 6.0
SURE_CONTRAST = 8.0  # or else the peak is this many times the noise
MOST_LEAKS = 3
JITTER = 0.6  # of the logarithm of the mixing and of the loss
WIND_ERROR, WIND_ERROR_BLUR = 0.8, 0.15
TRUST = 0.35  # a few guesses cannot cover the posterior, so none may take all the weight
STAGNANT = 0.15  # what clean, still air is worth sampling, beside a draught
PLACE_BLUR = 0.1  # metres
# Squared error punishes a sharp peak in the wrong place, so plumes stay under the peak reading.
MOST_RATE, CEILING = 2.0, 1.0


@dataclass(frozen=True)
class Sources:
    chances: np.ndarray  # [leak, cell]; no rows in clean air
    rates: np.ndarray  # [leak]
    mean: np.ndarray  # of the gas in each cell
    variance: np.ndarray
    disagreement: np.ndarray  # the variance of its square root, as a share of the peak


class _Guess(NamedTuple):
    evidence: float
    chances: np.ndarray
    log_rates: np.ndarray
    plumes: np.ndarray  # [cell, the mean and then single draws]


def find_sources(likelihood: Likelihood, patches: Patches, wind: Wind) -> Sources:
    usual = Air(wind.mean, MIXING, LOSS) if wind.speed else Air(wind.mean, *STILL_AIR)
    best, found = _fit_air(likelihood, usual, [0])
    smelt = found.evidence > SURE_OF_A_LEAK or patches.contrast > SURE_CONTRAST
    while smelt and len(found.cells) < MOST_LEAKS:
        more = best.explain([*found.cells, 0])
        if more.evidence < found.evidence * ANOTHER_LEAK[0] + ANOTHER_LEAK[1]:
            break
        best, found = _fit_air(likelihood, best.air, more.cells)

    air, cells = (best.air, found.cells) if smelt else (usual, [])
    guesses = in_threads(partial(_guess, likelihood, air, wind.errors, cells), range(GUESSES))
    evidence, chances, log_rates, plumes = map(np.array, zip(*guesses, strict=True))
    shares = softmax(TRUST * evidence)

    def spread(values: np.ndarray) -> np.ndarray:
        return (shares @ np.square(values).mean(2) - (shares @ values.mean(2)) ** 2).clip(0)

    draws = plumes[..., 1:]
    disagreement = spread(draws / np.sqrt(draws + likelihood.knee)) / likelihood.peak
    if not smelt:
        none, left = np.zeros(len(disagreement)), shares @ np.exp(evidence)
        # A draught soon brings news of all that is upstream; a still room takes long to fill.
        if wind.speed:
            left = left * np.hypot(*wind.mean.T).clip(STAGNANT, 1)
        return Sources(chances[0, :0], log_rates[0, :0], none, none, left * disagreement)
    return Sources(
        likelihood.carrier.floor.blur(np.tensordot(shares, chances, 1).T, PLACE_BLUR).T,
        np.exp(shares @ log_rates),
        shares @ plumes[..., 0],
        spread(draws),
        disagreement,
    )


def _fit_air(likelihood: Likelihood, air: Air, cells: list[int]) -> tuple[Candidates, Explanation]:
    """Climb the evidence, first by mixing and then by loss."""
    best = Candidates(likelihood, air)
    found = best.explain(cells)
    for name, cost in STEP_COSTS.items():
        start = best.air
        for factor in (STEP, 1 / STEP):
            for _ in range(MOST_STEPS):
                changed = {name: getattr(best.air, name) * factor}
                trial = Candidates(likelihood, best.air._replace(**changed))
                explanation = trial.explain(found.cells)
                if explanation.evidence < found.evidence + cost:
                    break
                best, found = trial, explanation
            if best.air is not start:
                break
    return best, found


def _guess(
    likelihood: Likelihood, air: Air, wind_errors: np.ndarray, cells: list[int], number: int
) -> _Guess:
    """Leaks and their plumes in air drawn from near `air`. With no `cells`, unnoticed ones."""
    floor, sign = likelihood.carrier.floor, (-1) ** number
    mixing, loss = sign * JITTER * np.random.default_rng(number // 2).normal(size=2)
    error = sign * WIND_ERROR * floor.blur(wind_errors[..., number // 2], WIND_ERROR_BLUR)
    air = Air(air.wind + error, air.mixing * np.exp(mixing), air.loss * np.exp(loss))
    candidates = Candidates(likelihood, air)
    explanation = candidates.explain(cells) if cells else candidates.unnoticed()
    chances = candidates.chances(explanation) if cells else softmax(explanation.log_posterior, 1)

    leaks, random = np.zeros((floor.size, 1 + PLUMES_A_GUESS)), np.random.default_rng(number)
    bounded = explanation.rates.clip(max=MOST_RATE * candidates.usual_rates)
    for chance, rates in zip(chances, bounded, strict=True):
        leaks[:, 0] += chance * rates
        drawn = random.choice(floor.size, PLUMES_A_GUESS, p=chance)
        leaks[drawn, 1 + np.arange(PLUMES_A_GUESS)] += rates[drawn]
    plumes = floor.blur(candidates.factor.solve(leaks), likelihood.leak_radius)
    log_rates = (chances * np.log(explanation.rates)).sum(1)
    return _Guess(explanation.evidence, chances, log_rates, plumes.clip(0, CEILING))
