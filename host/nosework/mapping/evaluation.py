"""Each method's error on one survey, beside that of a plain mean."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nosework.core.errors import NoseworkError
from nosework.core.gas_map import GasMap
from nosework.core.plan import Plan
from nosework.core.samples import Samples
from nosework.mapping.area import open_box
from nosework.mapping.held_out import Fold, folds
from nosework.mapping.live import estimate
from nosework.mapping.methods import METHODS, Progress, check_method
from nosework.mapping.truth import squared_errors

PLAIN_MEAN = "plain mean"
NINETY_PERCENT = 1.645  # standard deviations


@dataclass(frozen=True)
class Score:
    """How well a method predicts the gas in cells that it was not shown. What is unknown is None.

    `error` is the root mean square in the gas's unit, and `relative` the same over a plain mean's.
    `coverage` is the share of those cells within the method's 90% interval, and `shown` the share
    that it does not mask. `wind_error` is over the wind's own size. `seconds` is the quickest of
    its maps. A method that makes no map has only its `refusal`.
    """

    method: str
    error: float | None = None
    relative: float | None = None
    coverage: float | None = None
    shown: float | None = None
    wind_error: float | None = None
    seconds: float | None = None
    refusal: str = ""


def evaluate(
    samples: Samples,
    plan: Plan | None = None,
    methods: Sequence[str] = (),
    *,
    truth: Samples | None = None,
    parameters: Mapping[str, float] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> list[Score]:
    """Score some methods, or all, on the same cells. The last score is a plain mean's.

    Without a `truth`, stretches of the path or fixed sensors are left out in turn and predicted
    from the rest. `parameters` need a single method, and `options` go to `estimate`.
    """
    for method in (methods := list(methods or METHODS)):
        check_method(method)
    if parameters and len(methods) > 1:
        raise NoseworkError("Parameters belong to one method. Name it with --method.")
    if plan is None:
        plan = open_box(samples, options.get("cell"))
        options["cell"] = plan.cell
    # With a truth, the second map is only for its time, as the first may have to load its code.
    tests = folds(samples) if truth is None else [Fold(samples, truth)] * 2
    scores, plain = [], None
    for method in methods:
        rows, wind, seconds = [], np.zeros(2), []
        try:
            for fold in tests:
                if progress:
                    progress(f"scoring {method}")
                began = time.perf_counter()
                gas_map = estimate(fold.shown, plan, method, parameters=parameters, **options)
                seconds.append(time.perf_counter() - began)
                rows.append(_cells(gas_map, fold))
                wind += squared_errors(gas_map, fold.hidden)[:, 1]
        except NoseworkError as error:
            scores.append(Score(method, refusal=str(error)))
            continue
        true, mean, deviation, known, level, spread = np.hstack(rows)
        if not len(true):
            raise NoseworkError(
                "There is no gas to predict on the plan's free cells. Check that the survey, and"
                " any truth, hold gas and lie on the plan."
            )
        plain = Score(PLAIN_MEAN, _rms(level - true), 1.0, _covered(level - true, spread))
        score = Score(
            method,
            error=_rms(mean - true),
            relative=_rms(mean - true) / plain.error if plain.error else None,
            coverage=_covered(mean - true, deviation),
            shown=float(known.mean()),
            wind_error=float(np.sqrt(wind[0] / wind[1])) if wind[1] else None,
            seconds=min(seconds),
        )
        scores.append(score)
    if plain is None:
        raise NoseworkError(scores[0].refusal)
    return [*scores, plain]


def _cells(gas_map: GasMap, fold: Fold) -> np.ndarray:
    """For each cell with hidden gas: that, the map's answer and mask, and a plain mean's answer."""
    cells, true = _cell_means(gas_map, fold.hidden)
    _, seen = _cell_means(gas_map, fold.shown)
    grids = (gas_map.gas, np.sqrt(gas_map.gas_var.clip(0)), gas_map.known)
    plain = (seen.mean(), seen.std()) if len(seen) else (0.0, 0.0)
    return np.array(np.broadcast_arrays(true, *(grid.flat[cells] for grid in grids), *plain))


def _cell_means(gas_map: GasMap, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    """A map is of the mean gas, so readings are averaged too. Other layers' are left out."""
    used = np.isfinite(gas_map.values_at(samples.x, samples.y)[:, 0] + samples.gas)
    if gas_map.heights is not None:
        heights = np.sort(gas_map.heights)
        nearest = heights[np.searchsorted((heights[1:] + heights[:-1]) / 2, samples.z)]
        used &= np.isnan(samples.z) | (nearest == gas_map.height)
    rows, columns = np.floor(gas_map.to_grid(samples.x[used], samples.y[used])).astype(int)
    cells, which = np.unique(rows * gas_map.free.shape[1] + columns, return_inverse=True)
    return cells, np.bincount(which, samples.gas[used]) / np.bincount(which)


def _rms(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def _covered(errors: np.ndarray, deviation: np.ndarray) -> float:
    return float(np.mean(abs(errors) <= NINETY_PERCENT * deviation))
