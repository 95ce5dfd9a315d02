"""The files that every command leaves with a map."""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from numpy.typing import ArrayLike

from nosework.core.errors import NoseworkError
from nosework.core.files import Json, replacing
from nosework.core.gas_map import GasMap
from nosework.core.samples import Samples
from nosework.mapping.summary import summarise
from nosework.view.picture.figure import SOFTWARE, draw_map, save_figure

MARK_WITHIN_BYTES = 100_000  # a summary's comes after the verdict's reason


def write_results(
    folder: str | PathLike[str],
    gas_map: GasMap,
    samples: Samples | None = None,
    *,
    paths: Mapping[str, ArrayLike] | None = None,
    source: tuple[float, float] | None = None,
    summary: Json | None = None,
    figures: Sequence[str] = (),
) -> Json:
    """Write map.npz, summary.json and map.png, and return the summary.

    `samples`, `paths` and `source` go to `draw_map`. `summary` adds entries, and `figures` names
    more formats for the picture, such as "svg".
    """
    check_folder(folder := Path(folder))
    folder.mkdir(parents=True, exist_ok=True)
    gas_map.save(folder / "map.npz")
    entries = summarise(gas_map, source)
    if samples is not None and samples.notes:
        entries["notes"] = list(samples.notes)
    entries |= summary or {}
    with replacing(folder / "summary.json") as scratch:
        text = json.dumps(entries, indent=2, default=lambda value: value.tolist())
        scratch.write_text(text + "\n", encoding="utf-8")

    figure = draw_map(gas_map, samples, paths=paths, source=source)
    for suffix in ("png", *figures):
        save_figure(figure, folder / f"map.{suffix}")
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
