"""What a map says, as the entries of summary.json."""

from typing import Any

import numpy as np

from nosework.core.gas_map import GasMap
from nosework.core.source import likeliest_source

FORMAT_VERSION = 1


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
