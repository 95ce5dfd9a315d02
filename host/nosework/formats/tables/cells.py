"""Numbers and times from the text of cells."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from nosework.formats.tables.names import Column
from nosework.model.errors import NoseworkError

DAY = 86_400
_MISSING = r"(?i)^(|-+|—|–|\?|na|n/a|n\.a\.|nat|null|none|nil|missing|#n/a|#[a-z/0]+[!?])$"
_CLOCK = r"\d{1,2}:\d\d"
_DATED = re.compile(rf"{_CLOCK}|\d+[-/.]\d+[-/.]\d{{2,4}}$|^\d{{8}}T\d{{6}}")


def _grouped(mark: str) -> str:
    """Digits in threes, as in 1,234: a number whose mark could be of either kind."""
    return rf"^[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+$"


def _decimal(mark: str) -> str:
    return rf"^[-+]?[\d.,' ]*[{mark}]\d*([eE][-+]?\d+)?$"


class Cells:
    """The used columns of a table. A cell that holds no value gives NaN."""

    def __init__(
        self, path: Path, rows: pl.DataFrame, numeric: Sequence[Column], decimal: str | None
    ) -> None:
        self._path, self._rows, self._numeric = path, rows, numeric
        self._stated = {"point": ".", "comma": ",", None: None}[decimal]
        self._commas = any(
            self._text(column).str.contains(",", literal=True).any() for column in numeric
        )
        self.decimal_comma = False

    def labels(self, column: Column) -> np.ndarray:
        """A number for each distinct text, counted from 0."""
        return self._text(column).fill_null("").rank("dense").to_numpy().astype(np.int64) - 1

    def numbers(self, column: Column) -> np.ndarray:
        text = original = self._text(column)
        if self._commas or self._stated == ",":
            text = self._without_commas(column, text.str.replace("−", "-", literal=True))
        values = text.cast(pl.Float64, strict=False)
        if values.null_count() > text.null_count():
            text = text.str.replace("−", "-", literal=True).str.normalize("NFKC")
            text = text.str.replace_all(r"(\d)[ '](\d{3})\b", "$1$2")
            values = text.cast(pl.Float64, strict=False)
            wrong = values.is_null() & ~original.str.contains(_MISSING)
            remedy = "Mend the cell or empty it; units belong in the header"
            self._refuse(column, wrong, "is not a number", remedy)
        numbers = values.to_numpy()
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def holds_dates(self, column: Column) -> bool:
        text = self._text(column).drop_nulls().head(100)
        return any(map(_DATED.search, text))

    def dates(self, column: Column, day: Column | None = None) -> np.ndarray:
        """Seconds since 1970, taking UTC where no zone is given; since midnight with no date."""
        text = self._text(column)
        text = text.set(text.str.contains(_MISSING), None)
        # A spreadsheet keeps a time of day as a moment of its day zero.
        text = text.str.replace(r"^1899-12-3[01] ", "")
        undated = text.str.contains(rf"^{_CLOCK}").any()
        if undated and day is not None:
            text, undated = self._text(day).str.strip_suffix(" 00:00:00") + " " + text, False
        elif undated:
            text = "1970-01-01 " + text.str.replace(r"^(\d+:\d\d[.,]\d+)$", "00:$1")
        readings = parse_dates(text)
        best = min(readings, key=lambda times: times.null_count())
        remedy = "Write times like 2025-03-01 14:30:05"
        self._refuse(column, best.is_null() & text.is_not_null(), "is not a time", remedy)
        seconds = best.to_numpy()
        for other in readings:
            # Days and months may be swapped without harm if all rows move together.
            shift = other - best
            if (
                other.null_count() == best.null_count()
                and shift.round(3).drop_nulls().n_unique() > 1
            ):
                raise NoseworkError(
                    f"{self._path}: the dates of {column.name}, such as {text.drop_nulls()[0]},"
                    f" could have the day or the month first. {remedy}."
                )
        if undated:
            seconds, known = seconds.copy(), np.isfinite(seconds)
            seconds[known] = _past_midnight(seconds[known])
        return seconds

    def _text(self, column: Column) -> pl.Series:
        return self._rows[str(column.index)]

    def _without_commas(self, column: Column, text: pl.Series) -> pl.Series:
        marks = {self._stated} if self._stated else _decimal_marks(text)
        doubtful = text.str.contains(_grouped(".,"))
        if len(marks) != 1 and doubtful.any():
            # A mark is decimal if it is so in another column. Else it may part thousands.
            others = set().union(*(_decimal_marks(self._text(other)) for other in self._numeric))
            marks |= {mark for mark in ".," if text.str.contains(_grouped(mark)).any()}
            if len(marks) != 1 or not marks <= others:
                remedy = "Say --decimal point or --decimal comma"
                self._refuse(column, doubtful, "could have decimals or thousands", remedy)
        mark = "," if "," in marks else "."
        other = "." if mark == "," else ","
        self.decimal_comma |= mark == ","
        thousands = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}([{other}]\d{{3}})+([{mark}]\d*)?$")
        text = text.str.replace_all(f"[{other}]", "").zip_with(thousands.fill_null(False), text)
        return text.str.replace(",", ".", literal=True) if mark == "," else text

    def _refuse(self, column: Column, wrong: pl.Series, cause: str, remedy: str) -> None:
        if len(rows := wrong.arg_true()):
            more = f" ({len(rows):,} such cells)" if len(rows) > 1 else ""
            raise NoseworkError(
                f"{self._path}, line {self._rows['line'][rows[0]]}, column {column.name}:"
                f" {self._text(column)[rows[0]][:40]!r} {cause}{more}. {remedy}."
            )


def _decimal_marks(text: pl.Series) -> set[str]:
    """The marks that some cell of a column can only mean as a decimal one."""
    return {
        mark
        for mark in ".,"
        if (text.str.contains(_decimal(mark)) & ~text.str.contains(_grouped(mark))).any()
    }


def _past_midnight(seconds: np.ndarray) -> np.ndarray:
    """Times of day, in any order, on a clock that starts after their longest pause."""
    ordered = np.sort(seconds)
    pauses = np.diff(ordered, prepend=ordered[-1:] - DAY)
    return seconds + DAY * (seconds < ordered[pauses.argmax()]) if len(seconds) else seconds


def parse_dates(text: pl.Series) -> list[pl.Series]:
    """Seconds since 1970, null where a text is no date: one series for each order of the date."""
    iso = text.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", strict=False, time_unit="us")
    if iso.null_count() == text.null_count():
        return [iso.dt.epoch("us") / 1e6]
    text = text.str.replace(r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)", "$1-$2-$3 $4:$5:")
    parts = text.str.extract_groups(
        r"(?i)^(?<a>\d{1,4})[-/.](?<b>\d{1,2})[-/.](?<c>\d{1,4})"
        r"(?:[T_, ]+(?<h>\d{1,2}):(?<m>[0-5]\d)(?::(?<s>[0-6]\d(?:[.,]\d+)?))?)? ?(?<half>[ap]m)?"
        r" ?(?:Z|UTC|GMT)?(?:(?<sign>[-+])(?<zone_h>\d\d):?(?<zone_m>\d\d)?)?$"
    ).struct.unnest()

    def number(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)

    afternoon = pl.col("half").str.to_lowercase() == "pm"
    hour = (number("h") % 12 + 12 * afternoon).fill_null(number("h"))
    zone = (number("zone_h") * 60 + number("zone_m")) * (1 - 2 * pl.col("sign").eq_missing("-"))
    seconds = (hour * 60 + number("m") - zone) * 60 + number("s")
    orders = ["abc"] if (parts["a"].str.len_chars() == 4).any() else ["cba", "cab"]
    readings = []
    for year, month, day in map(tuple, orders):
        full_year = pl.col(year).str.replace(r"^(\d\d)$", "20$1")
        date = pl.concat_str(full_year, month, day, separator="-")
        midnight = date.str.to_date("%Y-%m-%d", strict=False).dt.epoch("s")
        readings.append(parts.select(midnight + seconds).to_series())
    return readings
