"""Saves an evolution between generations, so that the same command can go on from there."""

import hashlib
import json
from dataclasses import fields, is_dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np

from nosework.core.errors import NoseworkError
from nosework.core.files import replacing
from nosework.evolution.recipe import Recipe
from nosework.evolution.search import Generation, State
from nosework.program.notation import parse_program
from nosework.program.tree import Program
from nosework.world.description import World

FORMAT_VERSION = 1


def checkpoint_path(out: Path, world: World, recipe: Recipe, seed: int) -> Path:
    """Its name holds a hash of all that shapes the result, so no other evolution can take it up."""
    digest = hashlib.sha256(repr(_contents((version("nosework"), world, recipe, seed))).encode())
    return out.with_name(f"{out.stem}.{digest.hexdigest()[:10]}.checkpoint")


def _contents(value: object) -> object:
    if isinstance(value, np.ndarray):
        return value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if is_dataclass(value):
        kept = [f.name for f in fields(value) if f.compare and f.name != "name"]
        return [_contents(getattr(value, name)) for name in kept]
    return [_contents(part) for part in value] if isinstance(value, tuple) else value


def write_checkpoint(path: Path, state: State) -> None:
    stored = {
        "format": FORMAT_VERSION,
        "population": [[str(program.tree), program.settings] for program in state.population],
        "fitness": state.fitness,
        "history": state.history,
    }
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(stored))


def read_checkpoint(path: Path) -> State:
    """The state that was saved, or the beginning if there is none."""
    if not path.exists():
        return State()
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT_VERSION:
            raise ValueError
        population = [Program(parse_program(t).tree, s) for t, s in stored["population"]]
        fitness = [float(score) for _, score in zip(population, stored["fitness"], strict=True)]
        history = tuple(Generation(*row) for row in stored["history"])
        return State(tuple(population), tuple(fitness), history)
    except (NoseworkError, AttributeError, KeyError, TypeError, ValueError):
        raise NoseworkError(f"{path}: not a whole checkpoint. Delete it to start afresh.") from None
