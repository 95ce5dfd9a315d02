"""What a map says, as the entries of summary.json."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np

from nosework.core.files import Json
from nosework.core.gas_map import GasMap
from nosework.core.leaks import LeakEstimate
from nosework.core.poses import Point

if TYPE_CHECKING:
    from nosework.mapping.change import Change

FORMAT_VERSION = 1


def summarise(gas_map: GasMap, true_source: Point | None = None) -> Json:
    """The entries of summary.json, with the verdict first. What cannot be told is left out."""
    known = gas_map.known & gas_map.free
    entries: Json = {
        "verdict": gas_map.verdict,
        "reason": gas_map.reason if gas_map.verdict else None,
        "format_version": FORMAT_VERSION,
        "method": gas_map.method,
        "cell": gas_map.cell,
        "unit": gas_map.unit,
        "species": gas_map.species,
        "projection": gas_map.projection or None,
        "height": _short(gas_map.height),
        "heights": _short(gas_map.heights),
        "samples_used": int(gas_map.samples_used),
        "samples_skipped": int(gas_map.samples_skipped),
        "values_skipped": int(gas_map.values_skipped),
        "free_area": _short(gas_map.free.sum() * gas_map.cell**2),
        "known_area": _short(known.sum() * gas_map.cell**2),
        "cleared_area": _short(gas_map.cleared_area),
        "cleared_share": _short(gas_map.cleared_share),
    }
    if known.any():
        row, column = np.unravel_index(np.where(known, gas_map.gas, -np.inf).argmax(), known.shape)
        x, y = gas_map.to_map(row + 0.5, column + 0.5)
        entries["peak"] = _place(gas_map.leak_at(float(x), float(y))) | {
            "gas": _short(gas_map.gas[row, column])
        }
    if likeliest := gas_map.likeliest_source:
        region = {"share": None, "region_area": _short(gas_map.region_area)}
        entries["likeliest_source"] = _stated(_leak(likeliest) | region)
    if likeliest or gas_map.verdict or gas_map.sources is not None:
        entries["sources"] = [_leak(leak) for leak in gas_map.leaks]
    if true_source is not None:
        entries["true_source"] = _place(gas_map.leak_at(*true_source))
    return _stated(entries)


def summarise_change(change: "Change") -> Json:
    differences = [
        _stated({"kind": each.kind, "what": each.what, "ratio": _short(each.ratio)})
        | _place(each.at)
        for each in change.differences
    ]
    return {"sentence": change.sentence, "differences": differences}


def _leak(leak: LeakEstimate) -> Json:
    facts = {name: _short(value) for name, value in asdict(leak).items()}
    return _stated(facts | _place(leak))


def _stated(entries: Json) -> Json:
    return {name: value for name, value in entries.items() if value is not None}


def _place(at: LeakEstimate) -> Json:
    metres = {"x": round(at.x, 3), "y": round(at.y, 3)}
    return _stated(metres | {"latitude": at.latitude, "longitude": at.longitude})


def _short(value: float | np.ndarray | None) -> float | list[float] | None:
    """Six digits of a number, or of each of several."""
    if value is None:
        return None
    numbers = [float(f"{number:.6g}") for number in np.ravel(value)]
    return numbers if np.ndim(value) else numbers[0]
