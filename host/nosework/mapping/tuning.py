"""Fitting an estimator's parameters to a ground truth, or to the survey itself."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize

from nosework.core.errors import NoseworkError
from nosework.core.plan import Plan
from nosework.core.samples import Samples
from nosework.mapping.area import open_box
from nosework.mapping.held_out import Fold, folds
from nosework.mapping.live import estimate
from nosework.mapping.methods import DEFAULT_METHOD, Progress, estimator_for
from nosework.mapping.parameters import LARGEST, SMALLEST, Parameters
from nosework.mapping.truth import squared_errors

WIDEST_CHANGE = 30.0
# Changing a parameter tenfold must cut the squared error by about 1%, or it is left alone.
RESTRAINT = 0.002
WIND_SHARE = 0.25  # gas is what the map is for


@dataclass(frozen=True)
class Tuned:
    parameters: dict[str, float]  # those given, and those fitted
    start: dict[str, float]  # where each fitted one began
    before: dict[str, float]  # the error of "gas", and perhaps "wind", over the truth's size
    after: dict[str, float]


def tune(
    samples: Samples,
    plan: Plan | None = None,
    method: str = DEFAULT_METHOD,
    *,
    truth: Samples | None = None,
    fit: Sequence[str] = (),
    trials: int = 80,
    parameters: Mapping[str, float] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Tuned:
    """Search round `parameters` for the least error of the mean; `options` go to `estimate`.

    Without a truth, stretches of the path or fixed sensors are left out in turn, and predicted.
    """
    given = dict(parameters or {})
    start = _starting_values(method, fit, Parameters.of(given), options.get("ageing", True))
    if plan is None:
        plan = open_box(samples, options.get("cell"), method)
        options["cell"] = plan.cell
    tests = [Fold(samples, truth)] if truth is not None else folds(samples)
    tried: list[tuple[float, dict[str, float], dict[str, float]]] = []

    def loss(change: np.ndarray) -> float:
        values = (np.exp(change) * list(start.values())).clip(SMALLEST, LARGEST)
        trial = given | {name: float(f"{v:.4g}") for name, v in zip(start, values, strict=True)}
        if progress:
            progress(f"trial {len(tried) // 10 * 10} of {trials}")
        missed, size = sum(
            squared_errors(estimate(shown, plan, method, parameters=trial, **options), hidden)
            for shown, hidden in tests
        ) + np.zeros((2, 2))
        if not size[0]:
            raise NoseworkError(
                "There is no gas to fit to on the plan's free cells. Check that the survey, and "
                "any truth, hold gas and lie on the plan."
            )
        errors = {
            name: float(np.sqrt(missed[i] / size[i]))
            for i, name in enumerate(("gas", "wind"))
            if size[i]
        }
        misfit = errors["gas"] ** 2 + WIND_SHARE * errors.get("wind", 0) ** 2
        tried.append((float(np.log(misfit + 1e-12) + RESTRAINT * change @ change), trial, errors))
        return tried[-1][0]

    def loss_if_solvable(change: np.ndarray) -> float:
        try:
            return loss(change) if change.any() else tried[0][0]
        except NoseworkError:  # the start was solvable, so these values are to blame
            return tried[0][0] + 1

    unchanged, reach = np.zeros(len(start)), np.log(WIDEST_CHANGE)
    loss(unchanged)
    limits = {"maxfev": trials, "final_tr_radius": 0.05}
    bounds = [(-reach, reach)] * len(start)
    minimize(loss_if_solvable, unchanged, method="COBYQA", bounds=bounds, options=limits)
    _, best, errors = min(tried, key=lambda trial: trial[0])
    return Tuned(best, start, tried[0][2], errors)


def _starting_values(
    method: str, fit: Sequence[str], given: Parameters, ageing: bool
) -> dict[str, float]:
    values = asdict(given)
    able = [name for name in estimator_for(method).tunable if values[name]]
    able = [name for name in able if ageing or not name.endswith("_ageing")]
    for name in fit:
        if name not in able:
            raise NoseworkError(f"{name} cannot be fitted here. Choose from: {', '.join(able)}.")
    return {name: values[name] for name in fit or able}
