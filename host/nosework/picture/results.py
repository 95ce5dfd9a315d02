"""The files that every command leaves with a map."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nosework.model.errors import NoseworkError
from nosework.model.files import replacing
from nosework.model.gas_map import GasMap
from nosework.model.samples import Samples
from nosework.picture.figure import SOFTWARE, save_figure
from nosework.picture.source import likeliest_source
from nosework.picture.trails import Trail, trails

FORMAT_VERSION = 1


def write_results(
    folder: Path,
    gas_map: GasMap,
    samples: Samples | None = None,
    *,
    paths: Mapping[str, ArrayLike] | None = None,
    source: tuple[float, float] | None = None,
    summary: Mapping[str, Any] | None = None,
    figures: Sequence[str] = (),
) -> dict[str, Any]:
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

    if paths:
        drawn = [Trail.through(name, np.reshape(xy, (-1, 2))) for name, xy in paths.items()]
    else:
        drawn = [] if samples is None else trails(samples)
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
                if mark.encode() not in file.read(1000):
                    raise NoseworkError(
                        f"{path} is not nosework's, and would be lost. Give --out another folder."
                    )


def summarise(gas_map: GasMap, source: tuple[float, float] | None = None) -> dict[str, Any]:
    known = gas_map.known & gas_map.free
    entries: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "method": gas_map.method,
        "cell": gas_map.cell,
        "unit": gas_map.unit,
        "samples_used": int(gas_map.samples_used),
        "samples_skipped": int(gas_map.samples_skipped),
        "values_skipped": int(gas_map.values_skipped),
        "free_area": _short(gas_map.free.sum() * gas_map.cell**2),
        "known_area": _short(known.sum() * gas_map.cell**2),
    }
    if known.any():
        row, column = np.unravel_index(np.where(known, gas_map.gas, -np.inf).argmax(), known.shape)
        x, y = gas_map.to_map(row + 0.5, column + 0.5)
        entries["peak"] = _place(x, y) | {"gas": _short(gas_map.gas[row, column])}
    if found := likeliest_source(gas_map):
        entries["likeliest_source"] = _place(found.x, found.y) | {"region_area": _short(found.area)}
        if found.leaks:
            entries["likeliest_source"]["strength"] = _short(found.leaks[0].strength)
        entries["sources"] = [
            _place(x, y) | {"strength": _short(strength), "share": round(share, 3)}
            for x, y, strength, share in found.leaks
        ]
    elif gas_map.sources is not None:
        entries["sources"] = []
    if source is not None:
        entries["true_source"] = _place(*source)
    return entries


def _place(x: Any, y: Any) -> dict[str, float]:
    return {"x": round(float(x), 3), "y": round(float(y), 3)}


def _short(value: float) -> float:
    return float(f"{value:.6g}")
