"""Intervals and tests, with the behaviour signatures of Villarreal, Olague and Gordillo."""

import math
import warnings

import numpy as np

from nosework.evolution import episode
from nosework.evolution.outcomes import Outcomes

SIGNATURE_CELL = 0.5
_Z_95 = 1.959964
_FEWEST_FOR_LILLIEFORS = 4


def wilson_interval(successes: np.ndarray, alike: int = 1) -> tuple[float, float]:
    """The 95% interval of a rate, when each `alike` trials in a row share a scene.

    Those count for less, by as much as scenes are seen to differ (Kish's design effect).
    """
    count, rate = float(len(successes)), float(successes.mean())
    excess = np.add.reduceat(successes - rate, np.arange(0, len(successes), alike))
    if alike > 1 and len(excess) > 1 and 0 < rate < 1:
        variance = float(excess @ excess) * len(excess) / (len(excess) - 1)
        count /= max(1, variance / (count * rate * (1 - rate)))
    spread = _Z_95 * math.sqrt(rate * (1 - rate) / count + (_Z_95 / count / 2) ** 2)
    centre, scale = rate + _Z_95**2 / count / 2, 1 + _Z_95**2 / count
    return max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)


def signatures(outcomes: Outcomes) -> list[np.ndarray]:
    """The squares that each path visits, on a grid that runs from its start towards the leak."""
    assert outcomes.paths is not None
    visited = []
    for path, run in zip(outcomes.paths, outcomes.values, strict=False):
        points = path[np.isfinite(path[:, 0])].astype(float) @ [1, 1j]
        bearing = np.angle(complex(run[episode.LEAK_X], run[episode.LEAK_Y]) - points[0])
        visited.append(
            np.unique(np.round((points - points[0]) * np.exp(-1j * bearing) / SIGNATURE_CELL))
        )
    return visited


def mean_hamming_distances(visited: list[np.ndarray]) -> np.ndarray:
    """From each signature to the others, as a count of the squares that only one of two holds."""
    sizes = np.array([len(squares) for squares in visited])
    _, square, visitors = np.unique(
        np.concatenate(visited), return_inverse=True, return_counts=True
    )
    shared = np.add.reduceat(visitors[square], np.cumsum(sizes) - sizes)
    return (len(visited) * sizes + sizes.sum() - 2 * shared) / max(1, len(visited) - 1)


def normality(outcomes: Outcomes) -> float | None:
    """Lilliefors's p for one entrant's distances. It is simulated, and ends at 0.001."""
    from scipy import stats

    distances = mean_hamming_distances(signatures(outcomes))
    if len(distances) < _FEWEST_FOR_LILLIEFORS or not np.ptp(distances):
        return None
    fit = stats.goodness_of_fit(stats.norm, distances, statistic="ks", n_mc_samples=999, rng=0)
    return float(fit.pvalue)


def differences(first: Outcomes, second: Outcomes, *, paired: bool) -> dict[str, float]:
    """The p of each test that two entrants behave alike, and that they arrive as often.

    Distances are to the runs of both entrants together. Measured within each entrant, they would
    share a sampling error, and the tests would part a program from itself.
    """
    from scipy import stats

    ours = signatures(first)
    both = mean_hamming_distances(ours + signatures(second))
    samples = both[: len(ours)], both[len(ours) :]
    a, b = first.arrived, second.arrived
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # that an exact p gave way to its limit
        tests = {
            "kolmogorov_smirnov": stats.ks_2samp(*samples).pvalue,
            "wilcoxon": stats.ranksums(*samples).pvalue,
            "kruskal_wallis": stats.kruskal(*samples).pvalue if np.ptp(both) else 1,
        }
    if not paired:
        table = [[a.sum(), (~a).sum()], [b.sum(), (~b).sum()]]
        tests["arrivals"] = stats.fisher_exact(table).pvalue
    else:  # McNemar's exact test
        split = int((a != b).sum())
        tests["arrivals"] = stats.binomtest(int((a & ~b).sum()), split).pvalue if split else 1
    return {name: float(p) for name, p in tests.items()}
