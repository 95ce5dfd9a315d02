"""The one way in which a file of settings is read and checked: worlds, plans and calibrations."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from nosework.core.errors import NoseworkError, did_you_mean

MOST_BYTES = 1_000_000
MOST_VALUES = 500_000

Model = TypeVar("Model", bound=BaseModel)


def read_settings(
    path: Path, model: type[Model], what: str, syntax: Literal["YAML", "JSON"] = "YAML"
) -> Model:
    """Read a file into `model`. `what` names such a file in refusals, such as "a ROS map".

    A validator of the model that raises ValueError gives its own cause and remedy.
    """
    stored = load_settings(path, what, syntax)
    if not isinstance(stored, dict):
        entries = model.model_fields
        names = ", ".join(sorted(entries, key=lambda name: not entries[name].is_required())[:3])
        raise NoseworkError(f"{path}: not {what}. Give a file with entries such as {names}.")
    try:
        return model.model_validate(stored)
    except ValidationError as error:
        raise NoseworkError(f"{path}: {_explained(error.errors()[0], model, what)}") from None


def load_settings(path: Path, what: str, syntax: Literal["YAML", "JSON"] = "YAML") -> object:
    """A file's contents, unless it gives a key twice or its aliases would fill the memory."""
    if not path.is_file():
        raise NoseworkError(f"{path}: no such file. Give the path of {what}.")
    if path.stat().st_size > MOST_BYTES:
        raise NoseworkError(f"{path}: too large for {what}. Give its {syntax} file.")
    try:
        if syntax == "JSON":
            return json.loads(path.read_bytes(), object_pairs_hook=lambda p: _entries(path, p))
        loader = yaml.SafeLoader(path.read_bytes())
        root = loader.get_single_node()
        _check_nodes(path, root)
        return root and loader.construct_document(root)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        cause = " ".join(str(error).split())[:200]
        raise NoseworkError(f"{path}: not {syntax} ({cause}). Mend it, or give {what}.") from None


def _check_nodes(path: Path, root: yaml.Node | None) -> None:
    nodes = [root]
    for node in nodes:  # which grows, by an alias's contents each time that it is used
        if len(nodes) > MOST_VALUES:
            raise NoseworkError(
                f"{path}: its aliases (*name) stand for over {MOST_VALUES:,} values. Remove them."
            )
        if isinstance(node, yaml.MappingNode):
            named = ((key.value, 0) for key, _ in node.value if isinstance(key, yaml.ScalarNode))
            _entries(path, [pair for pair in named if pair[0] != "<<"])
            nodes += [each for pair in node.value for each in pair]
        elif isinstance(node, yaml.SequenceNode):
            nodes += node.value


def _entries(path: Path, pairs: Sequence[tuple[str, object]]) -> dict[str, object]:
    for name, count in Counter(name for name, _ in pairs).most_common(1):
        if count > 1:
            raise NoseworkError(
                f"{path}: {name:.40} is given twice, so one would be lost. Join them."
            )
    return dict(pairs)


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
