"""Dates and times of day, as seconds."""

import numpy as np
import polars as pl

DAY = 86_400
COMPACT = r"^(20\d\d)([01]\d)([0-3]\d)[T_-]?([0-2]\d)([0-5]\d)([0-5]\d(?:\.\d+)?Z?)($|[-+])"
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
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


def unwrapped(seconds: np.ndarray, period: int) -> np.ndarray:
    """Times of the day or hour, in any order, on a clock that starts after their longest pause."""
    ordered = np.sort(seconds)
    pauses = np.diff(ordered, prepend=ordered[-1:] - period)
    # A log that goes right round can only be read in the order of its rows.
    if len(seconds) > 10 and np.mean(abs(np.diff(seconds)) < period / 100) > 0.9:
        turns = np.unwrap(seconds, period=period)
        if np.ptp(turns) > period:
            return turns
    return seconds + period * (seconds < ordered[pauses.argmax()]) if len(seconds) else seconds


def parse_dates(text: pl.Series) -> list[pl.Series]:
    """Seconds since 1970, null where a text is no date: day first, then month first."""
    # A survey has few days. With a plain time after them, each is worked out just once.
    day, clock = text.str.splitn(" ", 2).struct.unnest()
    seconds = clock.str.to_time("%H:%M:%S%.f", strict=False, cache=False).cast(pl.Int64) / 1e9
    if seconds.null_count() > text.null_count():
        return _parse_any(text)
    days = day.drop_nulls().unique()
    return [day.replace_strict(days, each, default=None) + seconds for each in _parse_any(days)]


def _with_numbered_months(text: pl.Series) -> pl.Series:
    month = rf"(?<m>{'|'.join(_MONTHS)})[a-z]*\.?"
    for first in (rf"(?<d>\d\d?)[-/ ]{month}", rf"{month} (?<d>\d\d?),?"):
        text = text.str.replace(rf"(?i)^{first}[-/ ](?:20)?(?<y>\d\d)\b", "20${y}-${m}-${d}")
    return text.str.replace_many(_MONTHS, list(map(str, range(1, 13))), ascii_case_insensitive=True)


def _parse_any(text: pl.Series) -> list[pl.Series]:
    text = text.str.replace(COMPACT, "$1-$2-$3 $4:$5:$6$7")
    if text.str.contains_any(_MONTHS, ascii_case_insensitive=True).any():
        text = _with_numbered_months(text)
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
