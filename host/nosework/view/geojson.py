"""A map for a GIS: contours of gas, the source's region, the path and the sources (RFC 7946)."""

import json
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from contourpy import contour_generator
from matplotlib.ticker import MaxNLocator

from nosework.core.files import Json
from nosework.core.gas_map import GasMap
from nosework.core.projection import to_degrees
from nosework.core.samples import Samples
from nosework.view.picture.trails import trails

BANDS = 10


def write_geojson(path: Path, gas_map: GasMap, samples: Samples | None, summary: Json) -> None:
    features = [
        {
            "type": "Feature",
            "geometry": {"type": shape, "coordinates": coordinates},
            "properties": properties,
        }
        for shape, coordinates, properties in _features(gas_map, samples, summary)
        if coordinates
    ]
    collection = {"type": "FeatureCollection", "features": features}
    path.write_text(json.dumps(collection, allow_nan=False) + "\n", encoding="utf-8")


def _features(
    gas_map: GasMap, samples: Samples | None, summary: Json
) -> Iterator[tuple[str, list, Json]]:
    """In the order of drawing, so that the sources lie on top."""
    gas = gas_map.masked().gas
    if np.isfinite(gas).any():
        levels = MaxNLocator(BANDS, steps=[1, 2, 5, 10]).tick_values(np.nanmin(gas), np.nanmax(gas))
        for index, level in enumerate(levels[:-1]):
            low, high = (float(f"{each:.12g}") for each in (level, levels[index + 1]))
            band = _band(gas_map, gas, low if index else -np.inf, high)
            yield (
                "MultiPolygon",
                band,
                {"kind": "gas", "low": low, "high": high, "unit": gas_map.unit},
            )
    verdict: Json = {key: summary[key] for key in ("verdict", "reason") if key in summary}
    if gas_map.region is not None:
        outline = _band(gas_map, np.pad(gas_map.region * 1.0, 1), 0.5, 2, margin=1)
        yield "MultiPolygon", outline, {"kind": "region", "area": gas_map.region_area, **verdict}
    site = math.hypot(*gas_map.free.shape) * gas_map.cell
    for trail in trails(samples, site) if samples else ():
        pieces = np.split(trail.line, np.flatnonzero(np.isnan(trail.line[:, 0])))
        lines = [_degrees(gas_map, piece[np.isfinite(piece[:, 0])]) for piece in pieces]
        name = {"name": trail.label}
        yield "MultiLineString", [line for line in lines if len(line) > 1], {"kind": "path"} | name
        yield "MultiPoint", _degrees(gas_map, trail.dots), {"kind": "samples"} | name
    points = [("source", leak | verdict) for leak in summary.get("sources", ())]
    points += [(key, summary[key]) for key in ("peak", "true_source") if key in summary]
    for kind, facts in points:
        yield "Point", [facts["longitude"], facts["latitude"]], {"kind": kind, **facts}


def _band(gas_map: GasMap, grid: np.ndarray, low: float, high: float, margin: int = 0) -> list:
    """Polygons round the values between two levels: each an outer ring, and then its holes."""
    if min(grid.shape) < 2:
        return []
    x, y = gas_map.to_map(*(np.indices(grid.shape) + 0.5 - margin))
    contours = contour_generator(x, y, np.ma.masked_invalid(grid), fill_type="OuterOffset")
    return [
        [_degrees(gas_map, ring) for ring in np.split(points, starts[1:-1])]
        for points, starts in zip(*contours.filled(low, high), strict=True)
    ]


def _degrees(gas_map: GasMap, points: np.ndarray) -> list:
    latitude, longitude = to_degrees(gas_map.projection, points[:, 0], points[:, 1])
    return np.column_stack([longitude, latitude]).round(9).tolist()
