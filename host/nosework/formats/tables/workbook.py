"""Excel workbooks."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

import fastexcel
import polars as pl

from nosework.core.errors import NoseworkError
from nosework.formats import limits
from nosework.formats.tables.table import HEAD_ROWS, TRIMMED, Table, find_header, no_header

_FILLED = re.compile(rb'c r="([A-Z]{1,3})(\d{1,7})"[^<>]*>(?<!/>)')  # a cell with content


def open_workbook(path: Path, named: Collection[str], sheet: str | None, line: int | None) -> Table:
    """The sheet that is named, or the only one that looks like a survey."""
    limits.check_file(path)
    try:
        _check_size(path)
        book = fastexcel.read_excel(path)
        if sheet is not None and sheet not in book.sheet_names:
            raise NoseworkError(
                f"{path}: no sheet {sheet!r}. Found: {', '.join(book.sheet_names)}."
            )
        sheets = {name: _text(book, name) for name in ([sheet] if sheet else book.sheet_names)}
    except (BadZipFile, fastexcel.FastExcelError) as error:
        raise NoseworkError(
            f"{path}: not a whole .xlsx workbook, or one with a password. Save it again."
        ) from error

    heads = {name: cells.head(HEAD_ROWS).fill_null("").rows() for name, cells in sheets.items()}
    headers = {name: found for name in heads if (found := find_header(heads[name], named, line))}
    if not headers:
        raise no_header(path, [row for head in heads.values() for row in head])
    fitting = [name for name, header in headers.items() if header.merit[0] >= 2]
    if len(fitting) > 1:
        raise NoseworkError(
            f"{path}: several sheets could serve: {', '.join(fitting)}. Name one with --sheet."
        )
    name = max(headers, key=lambda name: headers[name].merit)
    body = sheets[name][headers[name].data_row :].with_columns(TRIMMED)
    return Table(path, headers[name], f"sheet {name}", lambda columns: body[:, columns])


def _text(book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    text, numbers = (
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind).to_polars()
        for kind in ("string", "float")
    )
    cells = {}
    for column, (shown, number) in enumerate(zip(text, numbers, strict=True)):
        # The library's own text keeps nine decimals. An exponent marks a point as a decimal one.
        exact = (number.cast(pl.String) + "e0").str.replace(r"(e[-+]?\d+|NaN|inf)e0$", "$1")
        # It also takes the text 2.500 for a number, which is unsafe beside 1.234,5.
        if shown.str.contains(r"^-?\d+\.\d{3},\d+$").any():
            exact = exact.set(shown.str.contains(r"^-?\d+\.\d{3}$"), None)
        cells[str(column)] = exact.fill_null(shown)
    return pl.DataFrame(cells)


def _check_size(path: Path) -> None:
    with ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise NoseworkError(
                f"{path}: over the limit of {limits.WORKBOOK_BYTES:,} bytes once unpacked."
                " Save the survey as CSV."
            )
        for name in archive.namelist():
            with archive.open(name) as part:
                letters, rows = _extent(part)
            columns = sum((c - 64) * 26**place for place, c in enumerate(letters[::-1]))
            if columns * rows > limits.WORKBOOK_CELLS:
                raise NoseworkError(
                    f"{path}: a sheet reaches to cell {letters.decode()}{rows}, over the limit of"
                    f" {limits.WORKBOOK_CELLS:,} cells. Delete stray cells, or use CSV."
                )


def _extent(sheet: IO[bytes]) -> tuple[bytes, int]:
    """The last column and row with content. What a sheet says of its size may be absent or more."""
    columns, rows, block = {b""}, 0, b""
    while more := sheet.read(1 << 22):
        block = block[-200:] + more
        if cells := _FILLED.findall(block):
            columns.update(cell[0] for cell in cells)
            rows = max(rows, int(cells[-1][1]))
    return max(columns, key=lambda letters: (len(letters), letters)), rows
