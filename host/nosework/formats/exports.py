"""A map for other programs: a table of cells, and a ROS map of the gas."""

from dataclasses import fields
from pathlib import Path

import numpy as np
import polars as pl

from nosework.core.gas_map import GasMap
from nosework.core.projection import to_degrees
from nosework.formats.ros_map import write_map

_NOT_COLUMNS = ("free", "wall", "sources", "source_rates")


def write_cells(gas_map: GasMap, path: Path) -> None:
    """One row for each free cell: its centre, and every grid that the method gives."""
    rows, columns = np.nonzero(gas_map.free)
    x, y = gas_map.to_map(rows + 0.5, columns + 0.5)
    table = {"x": x.round(6), "y": y.round(6)}
    if gas_map.projection:
        table["latitude"], table["longitude"] = np.round(to_degrees(gas_map.projection, x, y), 8)
    for field in fields(gas_map):
        grid = getattr(gas_map, field.name)
        if np.shape(grid) == gas_map.free.shape and field.name not in _NOT_COLUMNS:
            table[field.name] = grid[rows, columns].astype(
                int if grid.dtype == bool else np.float32
            )
    if gas_map.unit:
        # In brackets after our own word, a unit from a user's file cannot start a formula.
        titles = {"gas": f"gas ({gas_map.unit})"}
        table = {titles.get(name, name): column for name, column in table.items()}
    path.write_bytes(pl.DataFrame(table).write_csv().encode())


def write_gas_grid(gas_map: GasMap, path: Path) -> None:
    """A ROS map whose 0 to 100 span `gas_min` to `gas_max`; masked cells and walls are unknown."""
    gas = gas_map.masked().gas
    low, high = (float(extreme(gas, initial=0)) for extreme in (np.nanmin, np.nanmax))
    percent = 100 * (gas - low) / (high - low or 1)
    write_map(path, percent, gas_map.placement, gas_min=low, gas_max=high, gas_unit=gas_map.unit)
