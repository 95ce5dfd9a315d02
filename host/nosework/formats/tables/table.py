"""A table's header and cells, found among titles, units and empty rows."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from nosework.formats.tables import names
from nosework.model.errors import NoseworkError

TRIMMED = pl.all().str.strip_chars(' \t\xa0"')
HEAD_ROWS = 200  # the header is looked for in this many
# A spreadsheet's errors are cells, not comments.
_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]
_VALUE = re.compile(r"[-+−(]?[.,]?\d[\d\s.,:/+\-eETZ)]*$")


@dataclass(frozen=True)
class Header:
    names: list[str]
    units: list[str]  # from a row of their own
    data_row: int
    merit: tuple[int, int]  # names that we know, and names in all


@dataclass(frozen=True)
class Table:
    """`load` gives the trimmed text of some columns below the header, named by their numbers."""

    path: Path
    header: Header
    layout: str
    load: Callable[[list[int]], pl.DataFrame]

    def cells(self, columns: Collection[int]) -> pl.DataFrame:
        """The cells of some columns, with the `line` of each row that holds data."""
        used = sorted(set(columns))
        rows = self.load(sorted({0, *used}))
        blank = pl.all_horizontal(pl.col(str(column)).fill_null("") == "" for column in used)
        # Logs that were joined end to end repeat their header.
        repeated = pl.all_horizontal(
            pl.col(str(column)).eq_missing(self.header.names[column]) for column in used
        )
        first = pl.col("0").fill_null("")
        remark = first.str.starts_with("#") & ~first.is_in(_ERRORS) | first.str.starts_with("```")
        rows = rows.with_row_index("line", self.header.data_row + 1)
        idle = rows.select(blank | repeated | remark).to_series()
        return rows.filter(~idle) if idle.any() else rows


def find_header(rows: Sequence[Sequence[str]], named: Collection[str]) -> Header | None:
    """The row with most names that we know."""
    rows = [[cell.strip().strip('"') for cell in row] for row in rows]
    best = None
    for number, row in enumerate(rows):
        if row and row[0].startswith(("#", "%")):
            row = [row[0].lstrip("#% "), *row[1:]]
        words = [cell for cell in row if cell and not _VALUE.match(cell)]
        if 2 * len(words) <= sum(map(bool, row)):
            continue
        merit = (sum(names.is_known(word, named) for word in set(words)), len(words))
        if best is None or merit > best.merit:
            below = rows[number + 1] if number + 1 < len(rows) else []
            has_units = any(map(names.is_unit, below)) and not any(map(_VALUE.match, below))
            units = (below if has_units else []) + [""] * len(row)
            best = Header(row, units[: len(row)], number + 1 + has_units, merit)
    return best


def no_header(path: Path, rows: Sequence[Sequence[str]]) -> NoseworkError:
    if not any(cell.strip() for row in rows for cell in row):
        return NoseworkError(f"{path}: the file is empty. Give a table with x, y and gas.")
    return NoseworkError(f"{path}: no row names the columns. Add a first row such as t,x,y,gas.")
