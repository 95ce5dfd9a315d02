"""Evolves one program from one seed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

import numpy as np

from nosework.evolution import episode
from nosework.evolution.breeding import Breeder, grafted, primitives_for, sites, size
from nosework.evolution.outcomes import Outcomes
from nosework.evolution.recipe import Recipe
from nosework.evolution.trials import Trials
from nosework.program.compiler import compile_program
from nosework.program.simplifier import sequence, simplify
from nosework.program.tree import Program, Tree
from nosework.world.description import World
from nosework_protocol.signals import FULL_SCALE

# Three sets of episodes that share no scene. `compare` runs those from zero.
UNSEEN = range(1000)
_CHOOSING = range(2**31, 2**31 + 768)
_FIRST_TRAINING = 2**32

_FINALISTS = 48
_PRUNING_ROUNDS = 12
_PRUNING_EPISODES = 384
_PRUNING_LOSS = 0.002  # of fitness, that a smaller tree may cost in all
_FALSE_REPORTS = 0.005


class Generation(NamedTuple):
    best: float
    mean: float
    best_arrivals: float
    mean_size: float


@dataclass(frozen=True)
class State:
    """All that is needed to go on after the last generation of `history`."""

    population: tuple[Program, ...] = ()
    fitness: tuple[float, ...] = ()
    history: tuple[Generation, ...] = ()


@dataclass(frozen=True)
class Result:
    seed: int
    program: Program
    history: tuple[Generation, ...]
    merit: float  # its fitness on the episodes that chose it
    unseen: Outcomes
    nose_off: Outcomes


def evolve(
    world: World,
    seed: int = 0,
    recipe: Recipe | None = None,
    *,
    jobs: int | None = None,
    state: State | None = None,
    on_generation: Callable[[State], None] | None = None,
) -> Result:
    """Breed a tracking program for a world. The seed alone fixes the result.

    The result has the `program`, and its `unseen` and `nose_off` outcomes on episodes that it never
    met. `on_generation` is given each state, from which a later call can go on.
    """
    recipe, state = recipe or Recipe(), state or State()
    with Trials(world, jobs) as trials:
        while len(state.history) < recipe.generations:
            state = next_generation(trials, seed, recipe, state)
            if on_generation:
                on_generation(state)
        program, merit = _champion(trials, seed, recipe, state)
        unseen, nose_off = (
            trials.score([program], seed, UNSEEN, nose=on)[0] for on in (True, False)
        )
    return Result(seed, program, state.history, merit, unseen, nose_off)


def next_generation(trials: Trials, seed: int, recipe: Recipe, state: State) -> State:
    number = len(state.history)
    breeder = Breeder(recipe, primitives_for(trials.world, recipe), Random(f"{seed} {number}"))
    born = (
        breeder.offspring(state.population, state.fitness, number) if number else breeder.founders()
    )
    population: list[Program] = []
    row_of: dict[bytes, int] = {}
    rows: list[int] = []
    sizes: list[int] = []

    def distinct_images() -> Iterator[bytes]:
        for program in born:
            image, known = compile_program(program), len(row_of)
            population.append(program)
            sizes.append(size(program.tree))  # here, while the threads are busy
            rows.append(row_of.setdefault(image, known))
            if len(row_of) > known:
                yield image

    first = _FIRST_TRAINING + (number * recipe.episodes if recipe.fresh_episodes else 0)
    outcomes = trials.score_images(distinct_images(), seed, range(first, first + recipe.episodes))
    fitness = fitness_of(outcomes, recipe)[rows] - recipe.parsimony * np.array(sizes)
    arrivals = outcomes.arrived[rows[fitness.argmax()]].mean()
    summary = Generation(*map(float, (fitness.max(), fitness.mean(), arrivals, np.mean(sizes))))
    return State(tuple(population), tuple(fitness.tolist()), (*state.history, summary))


def fitness_of(outcomes: Outcomes, recipe: Recipe) -> np.ndarray:
    """Arrivals count most, then time. Progress only sorts the programs that never arrive."""
    if recipe.paper_fitness:
        return outcomes.paper_fitness.mean(axis=-1)
    time_left = 1 - outcomes.seconds / outcomes.time_limit
    return (0.6 * outcomes.arrived + 0.38 * time_left + 0.02 * outcomes.progress).mean(axis=-1)


def _champion(trials: Trials, seed: int, recipe: Recipe, state: State) -> tuple[Program, float]:
    """A generation's best is partly lucky, so its leaders meet again on many more episodes."""

    def best_of(programs: list[Program], episodes: range) -> tuple[Program, float]:
        outcomes = trials.score_images(map(compile_program, programs), seed, episodes)
        fitness = fitness_of(outcomes, recipe)
        return programs[fitness.argmax()], float(fitness.max())

    ranked = sorted(zip(state.fitness, state.population, strict=True), key=lambda pair: -pair[0])
    simple = (replace(program, tree=simplify(program.tree)) for _, program in ranked)
    finalists = list({compile_program(program): program for program in simple}.values())
    program, _ = best_of(finalists[: min(_FINALISTS, 1 + recipe.population // 8)], _CHOOSING)
    if recipe.parsimony:
        episodes = _CHOOSING[:_PRUNING_EPISODES]
        to_beat = best_of([program], episodes)[1]
        for _ in range(_PRUNING_ROUNDS):
            smaller = [replace(program, tree=tree) for tree in _prunings(program.tree)]
            if not smaller or (pruned := best_of(smaller, episodes))[1] < to_beat - _PRUNING_LOSS:
                break
            program, to_beat = pruned[0], max(to_beat, pruned[1])
    outcomes = trials.score([program], seed, _CHOOSING)[0]
    if recipe.report_source:
        program = _with_found_level(program, outcomes)
    return program, float(fitness_of(outcomes, recipe))


def _prunings(tree: Tree) -> list[Tree]:
    """Each tree that lacks one branch of one function, smallest first."""
    trees = (
        simplify(grafted(tree, path, sequence([*node.branches[:cut], *node.branches[cut + 1 :]])))
        for path, node in sites(tree)
        for cut in range(len(node.branches))
    )
    return sorted(dict.fromkeys(trees), key=size)


def _with_found_level(program: Program, outcomes: Outcomes) -> Program:
    """Report the source at a level that is hardly ever met on the way to it."""
    level = float(np.quantile(outcomes[episode.PEAK_LEVEL], 1 - _FALSE_REPORTS)) / FULL_SCALE
    return replace(program, settings={**program.settings, "found_level": round(level + 0.001, 3)})
