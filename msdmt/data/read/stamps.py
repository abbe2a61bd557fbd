"""The spellings of a date and time in text. Each reader gives null where it cannot read."""

import re
from collections.abc import Callable, Iterable

import polars as pl

from msdmt.data.days import HOUR, INSTANT, MINUTE
from msdmt.data.read.values import BadValue

_WALL = ["%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f"]
_QUICK_UTC = [f"{_WALL[1]}Z", f"{_WALL[0]} UTC"]
_QUICK = [*_WALL, *_QUICK_UTC, *(f"{wall}%#z" for wall in _WALL), "%Y-%m-%d"]
_FIXED = re.compile(
    r"\d{4}-\d\d-\d\d([ T])\d\d:\d\d:\d\d(?:\.(\d{3}|\d{6}|\d{9}))?"
    r"(Z| UTC|([+-])([01]\d)(?::?([0-5]\d))?)?",
    re.ASCII,
)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_YEAR_LAST = r"^\s*(?<a>\d\d?)[-/.](?<b>\d\d?)[-/.](?<y>\d{4}|\d\d)\b"
_STAMP = (
    r"(?x) ^(?<y>\d{4}) [-/.] (?<m>\d\d?) [-/.] (?<d>\d\d?)"
    r"(?: (?:t|,?\s+) (?<H>\d\d?) : (?<M>\d\d) (?: : (?<S>\d\d) (?:[.,](?<f>\d+))? )?"
    r"\s* (?<half>[ap]m)? \s* (?<utc>z|utc|gmt)?"
    r"\s* (?: (?<sign>[+-]) (?<zH>\d\d?) (?: :? (?<zM>\d\d) )? )? (?:\sutc)? )? $"
)


def like_first(text: pl.Series) -> pl.Series:
    """ISO times of the first one's width and zone. Polars reads those six times as fast."""
    if not (first := _FIXED.fullmatch(text[0])):
        return unread(text)
    between, fraction, zone, sign, hours, minutes = first.groups("")
    pattern = f"%Y-%m-%d{between}%H:%M:%S{fraction and f'.%{len(fraction)}f'}{zone}"
    parsed = text.str.strptime(pl.Datetime("us"), pattern, strict=False, cache=False)
    if zone:
        east = int(f"{sign}1") * (int(hours or 0) * HOUR + int(minutes or 0) * MINUTE)
        parsed = (parsed.to_physical() - east).cast(INSTANT)
    return parsed.set(text.str.len_bytes() != len(first[0]), None)


def iso(text: pl.Series) -> pl.Series:
    """The usual spellings, quickly, going by the first value."""
    for pattern in _QUICK:
        kind = pl.Datetime("us") if "%H" in pattern else pl.Date
        if not text.head(1).str.strptime(kind, pattern, strict=False).has_nulls():
            parsed = text.str.strptime(kind, pattern, strict=False, cache=False)
            parsed = parsed.dt.replace_time_zone("UTC") if pattern in _QUICK_UTC else parsed
            # 03-04-21 would pass as the year 3.
            return parsed.set(text.str.slice(4, 1) != "-", None)
    return unread(text)


def taken_apart(text: pl.Series, day_first: Callable[[], bool]) -> list[pl.Series]:
    """Any other spelling, year first. Each value fills one of: zoned time, local time, date."""
    stamp = text.str.to_lowercase().str.replace(r"^(\d{4})(\d\d)(\d\d)([t ])", "$1-$2-$3$4")
    stamp = stamp.str.replace(r"t(\d\d)(\d\d)(\d\d)", "t$1:$2:$3")
    if stamp.str.contains(_YEAR_LAST).any():
        stamp = stamp.str.replace(_YEAR_LAST, "$y-$b-$a" if day_first() else "$y-$a-$b")
    stamp = _months_as_numbers(stamp)
    stamp = stamp.str.replace(r"^([789]\d-)", "19$1").str.replace(r"^(\d\d-)", "20$1")
    hour, sign = pl.col("H").cast(pl.Int64), pl.col("sign")
    hour -= 12 * ((hour == 12) & pl.col("half").is_not_null())
    hour += 12 * (pl.col("half").eq_missing("pm") & (hour < 12))
    day = pl.format("{}-{}-{}", "y", "m", "d")
    seconds = pl.format("{}.{}", pl.col("S").fill_null("00"), pl.col("f").fill_null("0"))
    east = pl.col("zH").cast(pl.Int64) * 60 + pl.col("zM").cast(pl.Int64).fill_null(0)
    parts = stamp.str.extract_groups(_STAMP).struct.unnest()
    parts = parts.select(
        date=pl.when(hour.is_null()).then(day.str.to_date("%Y-%m-%d", strict=False)),
        wall=pl.format("{} {}:{}:{}", day, hour, "M", seconds).str.to_datetime(
            _WALL[0], time_unit="us", strict=False
        ),
        east=pl.coalesce(
            pl.when(sign == "-").then(-east).otherwise(east),
            pl.when(pl.col("utc").is_not_null()).then(0),
        ),
    )
    zoned = (pl.col("wall") - pl.duration(minutes="east")).dt.replace_time_zone("UTC")
    return [parts.select(zoned).to_series(), parts["wall"], parts["date"]]


def day_first(column: Iterable[pl.Series]) -> bool:
    """Whether the dates that end in their year start with the day. One value settles it."""
    examples: dict[str, str] = {}
    for values in column:
        text = values.cast(pl.String).str.extract(_YEAR_LAST, 0).drop_nulls().unique().sort()
        parts = text.str.extract_groups(_YEAR_LAST).struct.unnest().cast(pl.Int32)
        a, b = parts["a"], parts["b"]
        for order, rows in (("day", a > 12), ("month", b > 12), ("either", a != b)):
            if rows.any():
                examples.setdefault(order, text.filter(rows)[0])
    if "day" in examples and "month" in examples:
        raise BadValue(
            f"column {values.name} holds both {examples['day']!r} and "
            f"{examples['month']!r}. Export its dates in one order."
        )
    if list(examples) == ["either"]:
        raise BadValue(
            f"column {values.name} holds {examples['either']!r}, which may have the day or "
            'the month first. Set `time_format`, such as "%d/%m/%Y %H:%M" or "%m/%d/%Y".'
        )
    return "day" in examples


def _months_as_numbers(stamp: pl.Series) -> pl.Series:
    """`Mon, 1 March 2021`, `01-Mar-21` and `March 1st, 2021`, as year, month and day."""
    stamp = stamp.str.replace(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+", "")
    day, month, year = (
        r"(?<d>\d\d?)(?:st|nd|rd|th)?",
        r"(?<m>[a-z]{3})[a-z]*",
        r"(?<y>\d{4}|\d\d)\b",
    )
    for first, second in ((day, month), (month, day)):
        stamp = stamp.str.replace(rf"^{first}[-/. ]+{second}[-/., ]+{year}", "$y-$m-$d")
    return stamp.str.replace_many(
        [f"-{name}-" for name in _MONTHS], [f"-{number}-" for number in range(1, 13)]
    )


def unread(values: pl.Series) -> pl.Series:
    return pl.repeat(None, len(values), dtype=INSTANT, eager=True)
