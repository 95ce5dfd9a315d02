"""CSV and its relatives, with any usual separator."""

import csv
import re
from collections.abc import Collection
from pathlib import Path

import polars as pl

from nosework.formats import limits
from nosework.formats.tables.table import HEAD_ROWS, TRIMMED, Header, Table, find_header, no_header
from nosework.model.errors import NoseworkError

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
HEAD_BYTES = 200_000
TUM = ["timestamp", "x", "y", "z", "qx", "qy", "qz", "qw"]
_TUM_LINE = re.compile(r"\s*([-+.\deE]+[ \t]+){7}[-+.\deE]+\s*$")


def open_delimited(path: Path, named: Collection[str]) -> Table:
    limits.check_file(path)
    with path.open("rb") as file:  # in blocks, so that a refusal costs no memory
        blocks = iter(lambda: file.read(1 << 22), b"")
        limits.check_table(path, sum(max(map(block.count, b"\r\n")) for block in blocks), 0)
    data = path.read_bytes()
    if b"\0" in data[:1000].rstrip(b"\0"):
        raise NoseworkError(
            f"{path}: not UTF-8 text. Save it as 'CSV UTF-8', or give an .xlsx workbook, a run's"
            " .mcap or a ROS bag."
        )
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = data[:HEAD_BYTES].decode("utf-8-sig", "replace").split("\n")[:HEAD_ROWS]
    separator, header = _layout(path, lines, named)
    limits.check_table(path, 0, len(header.names))
    # A logger that loses power leaves zeros where its last block should be.
    body = b"".join(data.split(b"\n", header.data_row)[header.data_row :]).rstrip(b"\0")
    if separator == " " and re.search(rb"\t|  |\n |^ ", body):
        body = b"\n".join(b" ".join(line.split()) for line in body.split(b"\n"))
    width = len(header.names)

    def load(columns: list[int]) -> pl.DataFrame:
        try:
            rows = pl.read_csv(
                b"\n" + body,  # an empty first row fixes neither the width nor a compression
                has_header=False,
                separator=separator,
                schema={str(column): pl.String for column in range(width + 1)},
                columns=[*columns, width],
                encoding="utf8-lossy",
                truncate_ragged_lines=True,
                missing_columns="insert",
                extra_columns="ignore",
            )[1:]
        except pl.exceptions.PolarsError as error:
            raise NoseworkError(
                f'{path}: a quotation mark (") is left open, so rows run together. Remove it, or'
                " save the table again from a spreadsheet."
            ) from error
        if any(blank in body for blank in b' \t\xa0"' if blank != ord(separator)):
            rows = rows.with_columns(TRIMMED)
        remark = pl.col("0").str.starts_with("#")
        spilt = rows.select((pl.col(str(width)) != "") & remark.ne_missing(True))
        if len(found := spilt.to_series().arg_true()):
            raise NoseworkError(
                f"{path}, line {header.data_row + 1 + found[0]}: more cells than the {width} that"
                f" the header names. Name every column, and keep {SEPARATORS[separator]} out of"
                " numbers and text, or save with another separator."
            )
        return rows.drop(str(width))

    return Table(path, header, f"separated by {SEPARATORS[separator]}", load)


def _layout(path: Path, lines: list[str], named: Collection[str]) -> tuple[str, Header]:
    """The separator that gives the best header. Spaces, which titles have too, come last."""
    filled = [line for line in lines if line.strip() and not line.startswith("#")]
    if filled and _TUM_LINE.match(filled[0]) and not _names_other_columns(lines, named):
        return " ", Header(TUM, [""] * len(TUM), 0, (0, 0))
    found = []
    for separator in SEPARATORS:
        header = find_header([_split(line, separator) for line in lines], named)
        if header and len(header.names) > 1:
            below = [line for line in lines[header.data_row :] if line.strip()][:20]
            splits = [len(_split(line, separator)) > 1 for line in below]
            fits = 2 * sum(splits) >= len(splits)
            found.append(((fits, separator != " ", header.merit), separator, header))
    # A comment with a comma in it does not make a table of spaces into a CSV file.
    found = [each for each in found if each[0][0]] or found
    if not found:
        raise no_header(path, [lines])
    _, separator, header = max(found, key=lambda each: (each[2].merit[0] > 0, each[0]))
    return separator, header


def _names_other_columns(lines: list[str], named: Collection[str]) -> bool:
    header = find_header([_split(line, " ") for line in lines], named)
    return header is not None and len(header.names) == len(TUM) and "qw" not in header.names


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.lstrip("# ").split()
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
