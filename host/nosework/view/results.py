"""The files that every command leaves with a map."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from nosework.core.errors import NoseworkError
from nosework.core.files import Json, replacing
from nosework.core.gas_map import GasMap
from nosework.core.samples import Samples
from nosework.mapping.summary import summarise
from nosework.view.picture.figure import SOFTWARE, save_figure
from nosework.view.picture.trails import Trail, trails

MARK_WITHIN_BYTES = 100_000  # a summary's comes after the verdict's reason


def write_results(
    folder: Path,
    gas_map: GasMap,
    samples: Samples | None = None,
    *,
    paths: Mapping[str, ArrayLike] | None = None,
    source: tuple[float, float] | None = None,
    summary: Json | None = None,
    figures: Sequence[str] = (),
) -> Json:
    """Write map.npz, summary.json and map.png, and return the summary.

    The picture shows `paths`, which are rows of x and y by name, or else where `samples` were
    taken. `source` is where the leak really is, `summary` adds entries, and `figures` names more
    formats for the picture, such as "svg".
    """
    check_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    gas_map.save(folder / "map.npz")
    entries = summarise(gas_map, source)
    if samples is not None and samples.notes:
        entries["notes"] = list(samples.notes)
    entries |= summary or {}
    with replacing(folder / "summary.json") as scratch:
        text = json.dumps(entries, indent=2, default=lambda value: value.tolist())
        scratch.write_text(text + "\n", encoding="utf-8")

    site = math.hypot(*gas_map.free.shape) * gas_map.cell
    if paths:
        drawn = [Trail.through(name, np.reshape(xy, (-1, 2)), site) for name, xy in paths.items()]
    else:
        drawn = [] if samples is None else trails(samples, site)
    for suffix in ("png", *figures):
        save_figure(folder / f"map.{suffix}", gas_map, drawn, source)
    return entries


def check_folder(folder: Path) -> None:
    """Refuse to write over files that nosework did not make; a floor plan is often map.png."""
    if folder.exists() and not folder.is_dir():
        raise NoseworkError(f"{folder} is a file. Give --out a folder.")
    for name, mark in (("map.png", SOFTWARE), ("summary.json", '"samples_used"')):
        if (path := folder / name).is_file():
            with path.open("rb") as file:
                if mark.encode() not in file.read(MARK_WITHIN_BYTES):
                    raise NoseworkError(
                        f"{path} is not nosework's, and would be lost. Give --out another folder."
                    )
