"""Puts trees and Python policies through the same episodes, and sums up each one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NotRequired, TypedDict

import numpy as np

from nosework.core.errors import NoseworkError
from nosework.evolution import episode
from nosework.evolution.outcomes import Outcomes
from nosework.evolution.policy import load_policy, score_policy
from nosework.evolution.statistics import wilson_interval
from nosework.evolution.trials import Trials
from nosework.program.library import load_program
from nosework.world.description import World

MOST_RUNS = 1_000_000
PATHS_KEPT = 1000


class Score(TypedDict):
    """One entrant in `nosework compare --json`."""

    name: str
    runs: int
    arrived: int
    arrived_nose_off: int | None
    arrival_interval: list[float]
    mean_steps: float
    mean_seconds: float
    seconds_to_arrive: float | None
    straightness: float | None
    false_reports: int
    ended_closer: int
    out_of_area: int
    paper_fitness: float
    lilliefors: NotRequired[float | None]
    against: NotRequired[dict[str, dict[str, float]]]


@dataclass(frozen=True)
class Entrant:
    name: str
    outcomes: Outcomes
    nose_off: Outcomes | None = None  # which real runs lack
    labels: Sequence[str] = ()  # of real runs: their folders

    def summary(self) -> Score:
        outcomes, arrived = self.outcomes, self.outcomes.arrived

        def mean_of_arrivals(values: np.ndarray) -> float | None:
            return round(float(values[arrived].mean()), 3) if arrived.any() else None

        return {
            "name": self.name,
            "runs": len(arrived),
            "arrived": int(arrived.sum()),
            "arrived_nose_off": int(self.nose_off.arrived.sum()) if self.nose_off else None,
            "arrival_interval": [round(end, 4) for end in wilson_interval(arrived, outcomes.alike)],
            "mean_steps": round(float(outcomes.steps.mean()), 3),
            "mean_seconds": round(float(outcomes.seconds.mean()), 3),
            "seconds_to_arrive": mean_of_arrivals(outcomes.seconds),
            "straightness": mean_of_arrivals(outcomes.straightness),
            "false_reports": int(outcomes[episode.FALSE_REPORT].sum()),
            "ended_closer": int(outcomes.closer.sum()),
            "out_of_area": int(outcomes[episode.OUTSIDE].sum()),
            "paper_fitness": round(float(outcomes.paper_fitness.mean()), 4),
        }


def compare(
    sources: Sequence[str],
    world: World,
    runs: int = 200,
    seed: int = 0,
    *,
    jobs: int | None = None,
    paths: bool = False,
) -> list[Entrant]:
    """Score trackers on the same episodes, as `nosework compare` does.

    Each source is a program, as `load_program` takes it, or a policy's `file.py[:Name]`. Each
    result's `summary()` is its entry in the command's JSON.
    """
    if not 1 <= runs <= MOST_RUNS:
        raise NoseworkError(f"--runs must be from 1 to {MOST_RUNS:,}.")
    policies = {name: load_policy(name) for name in sources if re.search(r"\.py(:\w+)?$", name)}
    programs = {name: load_program(name) for name in sources if name not in policies}
    episodes, kept, trees = range(runs), PATHS_KEPT * paths, list(programs.values())
    found = {}
    with Trials(world, jobs) as trials:
        if trees:
            on, off = (trials.score(trees, seed, episodes, nose=nose) for nose in (True, False))
            if paths:
                routes = trials.score(trees, seed, episodes[:kept], paths=True)
                on = [replace(o, paths=r.paths) for o, r in zip(on, routes, strict=True)]
            found = dict(zip(programs, map(Entrant, programs, on, off), strict=True))
        for name, make in policies.items():
            outcomes = score_policy(trials, make, seed, episodes, paths=kept)
            found[name] = Entrant(
                name, outcomes, score_policy(trials, make, seed, episodes, nose=False)
            )
    return [found[name] for name in sources]
