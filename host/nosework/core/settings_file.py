"""The one way in which a file of settings is read and checked: worlds, plans and calibrations."""

import json
from pathlib import Path
from typing import Literal, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from nosework.core.errors import NoseworkError, did_you_mean

MOST_BYTES = 1_000_000

Model = TypeVar("Model", bound=BaseModel)


def read_settings(
    path: Path, model: type[Model], what: str, syntax: Literal["YAML", "JSON"] = "YAML"
) -> Model:
    """Read a file into `model`. `what` names such a file in refusals, such as "a ROS map".

    A validator of the model that raises ValueError gives its own cause and remedy.
    """
    if not path.is_file():
        raise NoseworkError(f"{path}: no such file. Give the path of {what}.")
    if path.stat().st_size > MOST_BYTES:
        raise NoseworkError(f"{path}: too large for {what}. Give its {syntax} file.")
    try:
        stored = (json.loads if syntax == "JSON" else yaml.safe_load)(path.read_bytes())
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        cause = " ".join(str(error).split())[:200]
        raise NoseworkError(f"{path}: not {syntax} ({cause}). Mend it, or give {what}.") from None
    if not isinstance(stored, dict):
        entries = model.model_fields
        names = ", ".join(sorted(entries, key=lambda name: not entries[name].is_required())[:3])
        raise NoseworkError(f"{path}: not {what}. Give a file with entries such as {names}.")
    try:
        return model.model_validate(stored)
    except ValidationError as error:
        raise NoseworkError(f"{path}: {_explained(error.errors()[0], model, what)}") from None


def _explained(problem: ErrorDetails, model: type[BaseModel], what: str) -> str:
    parts, given = problem["loc"], problem["input"]
    place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in parts)
    match problem["type"]:
        case "value_error":
            return str(problem["ctx"]["error"])
        case "missing":
            return f"{place} is missing, and {what} needs it. Add it."
        case "invalid_key":
            return f"{given} is not the name of an entry. Check the indentation."
        case "extra_forbidden":
            return f"{place} is unknown. {did_you_mean(str(parts[-1]), _names(model, parts))}"
        case "model_type":
            return f"{place} needs named entries, such as {{x: 1, y: 2}}."
        case "literal_error" if place in ("format", "version") and isinstance(given, int):
            return f"its {place} is {given}, which this nosework cannot read. Upgrade nosework."
    shown = f"{given!r:.40}" if isinstance(given, str | int | float) else "wrong"
    return f"{place} is {'empty' if given is None else shown}. {problem['msg']}."


def _names(model: type[BaseModel], parts: tuple[int | str, ...]) -> set[str]:
    """The names that an entry could have had, at the top of the file or further in."""
    schema = model.model_json_schema()
    groups = schema["$defs"].values() if len(parts) > 1 else [schema]
    return {name for group in groups for name in group["properties"]} - {str(parts[-1])}
