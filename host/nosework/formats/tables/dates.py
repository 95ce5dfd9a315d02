"""Dates and times of day, as seconds."""

import numpy as np
import polars as pl

DAY = 86_400
_ISO = [f"%Y-%m-%d{gap}%H:%M:%S%.f{zone}" for gap in "T " for zone in ("", "%#z")]


def parse_iso(text: pl.Series) -> np.ndarray | None:
    """The quick way, for a column that keeps to one of ISO 8601's usual forms."""

    def parsed(cells: pl.Series, form: str) -> pl.Series | None:
        times = cells.str.to_datetime(form, strict=False, time_unit="us", cache=False)
        return times if times.null_count() == cells.null_count() else None

    # The format alone would take 14-03-25 for a day of the year 14.
    head = text.drop_nulls().head(5)
    for form in _ISO if head.str.contains(r"^\d{4}-").all() else ():
        if parsed(head, form) is not None and (times := parsed(text, form)) is not None:
            return (times.dt.epoch("us") / 1e6).to_numpy()
    return None


def past_midnight(seconds: np.ndarray) -> np.ndarray:
    """Times of day, in any order, on a clock that starts after their longest pause."""
    ordered = np.sort(seconds)
    pauses = np.diff(ordered, prepend=ordered[-1:] - DAY)
    return seconds + DAY * (seconds < ordered[pauses.argmax()]) if len(seconds) else seconds


def parse_dates(text: pl.Series) -> list[pl.Series]:
    """Seconds since 1970, null where a text is no date: one series for each order of the date."""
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
