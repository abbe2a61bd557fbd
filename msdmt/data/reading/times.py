"""A column of dates, times, epochs or text, read as instants. What is ambiguous is refused."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import cached_property, lru_cache
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from dateutil.parser import parse

from msdmt.data.days import DAY, INSTANT, day_starts, game_days
from msdmt.data.game import Game
from msdmt.data.reading.values import BadValue, present, refuse

NO_EPOCH = "Set `time_format: excel` for a spreadsheet's day numbers, or `epoch_s`, or a pattern."
_MICROS = {"epoch_s": 1e6, "epoch_ms": 1e3, "epoch_us": 1.0, "epoch_ns": 1e-3}
_EXCEL_EPOCH = 25_569
# Wilder clocks are held to the years 1000 and 9000, where every library can still count.
_DATES, _LIMITS = (date(1000, 1, 1), date(9000, 1, 1)), (-354_285 * DAY, 2_567_655 * DAY)
_UNREADABLE = "which is no date or time. Fix it, or give its pattern as `time_format`."
_NO_TIMES = pl.Series(dtype=INSTANT)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T])\d\d:\d\d:\d\d(?:\.(\d+))?")
_MINUTES = r"(\d[Tt]\d\d:?|\d{8} \d\d|\d:)([0-5]\d)(?::?((?:[0-5]\d|60)(?:[.,]\d+)?))?"
_SHORT_FIRST = r"^\s*(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b"


@dataclass
class Clock:
    """Reads one column of one table."""

    game: Game
    format: str | None
    column: Callable[[], Iterable[pl.LazyFrame]]
    """All of the column, over every file: one value there may settle the order of dates."""

    def instants(self, values: pl.Series) -> pl.Series:
        """A bare date is the start of that game day."""
        if values.dtype in (pl.Date, pl.Datetime):
            return self._place(values)
        refuse(values, values.is_not_null() & values.dtype.is_temporal(), _UNREADABLE)
        steps = [self._like_longest, self._from_digits, self._from_spellings]
        if "%" in (self.format or ""):
            steps = [lambda text: self._by_pattern(text, str(self.format))]
        elif values.dtype.is_numeric():
            return self._from_numbers(values)
        text, read = present(values), _NO_TIMES.clear(len(values))
        for step in steps:
            if (left := read.is_null() & text.is_not_null()).any():
                found = step(text.filter(left))
                read = found if left.all() else read.scatter(left.arg_true(), found)
        refuse(text, read.is_null() & text.is_not_null(), _UNREADABLE)
        return read

    def days(self, values: pl.Series) -> pl.Series:
        """The game day that each value names. Midnight stands for its date, as in Excel."""
        if values.dtype == pl.Date:
            return values.clip(*_DATES)
        times = self.instants(distinct := values.unique())
        distinct, times = distinct.filter(times.is_not_null()), times.drop_nulls()
        days = game_days(self.game, times)
        plain = self.game.model_copy(update={"timezone": "UTC", "day_start": time(0)})
        as_written = replace(self, game=plain).instants(distinct)
        for wall in (times.dt.convert_time_zone(self.game.timezone), as_written):
            later = (wall.dt.time().to_physical() == 0) & (wall.dt.date() > days)
            days = wall.dt.date().zip_with(later, days)
        return values.replace_strict(distinct, days, default=None, return_dtype=pl.Date)

    def _place(self, values: pl.Series) -> pl.Series:
        """Dates, wall-clock times and zoned times, all as instants."""
        if values.dtype == pl.Date:
            days = values.clip(*_DATES).to_physical().fill_null(0).to_numpy()
            return pl.Series(day_starts(self.game, days)).set(values.is_null(), None).cast(INSTANT)
        micros = values.dt.cast_time_unit("us").to_physical().clip(*_LIMITS).cast(INSTANT)
        if values.dtype.time_zone or self.game.timezone == "UTC":  # type: ignore[attr-defined]
            return micros
        wall, hour = pl.lit(micros.dt.replace_time_zone(None)), pl.duration(hours=1)
        at, before = (
            each.dt.replace_time_zone(self.game.timezone, ambiguous="earliest", non_existent="null")
            for each in (wall, wall - hour)
        )
        # A time that a clock change skipped is read as by a clock not yet put forward.
        return pl.select(pl.coalesce(at, before + hour).dt.convert_time_zone("UTC")).to_series()

    def _from_numbers(self, values: pl.Series) -> pl.Series:
        numbers = values.cast(pl.Float64).fill_nan(None)  # exact to the microsecond until 2255
        if self.format in _MICROS:
            return _instants(numbers * _MICROS[self.format])
        if self.format == "excel":
            wall = _instants(((numbers - _EXCEL_EPOCH) * 86_400_000).round() * 1000)
            bare = (numbers % 1 == 0).all()
            return self._place(wall.dt.date() if bare else wall.dt.replace_time_zone(None))
        if (serial := numbers.is_between(36_526, 51_136)).sum() > serial.count() / 2:  # 2000-2040
            refuse(values, serial, f"which is too small for an epoch. {NO_EPOCH}")
        unit = np.searchsorted([1e11, 1e14, 1e17], numbers.abs().to_numpy())
        read = _instants(numbers * pl.Series(_MICROS.values()).gather(unit))
        # 20190301, 201903011200 and 20190301120000 are dates: as epochs they would be absurd.
        for rest, pattern in ((1e4, "%Y%m%d"), (1e8, "%Y%m%d%H%M"), (1e10, "%Y%m%d%H%M%S")):
            if (fits := numbers.is_between(1970 * rest, 2100 * rest)).any():
                dated = self._by_pattern(numbers.cast(pl.Int64, strict=False).cast(str), pattern)
                read = dated.zip_with(fits & dated.is_not_null(), read)
        return self._place(read.dt.replace_time_zone(None)) if self.format else read

    def _by_pattern(self, text: pl.Series, pattern: str) -> pl.Series:
        if "%H" in pattern and "%M" not in pattern:  # Polars takes no hour without its minute
            text, pattern = text + " 00", pattern + " %M"
        kind = pl.Datetime("us") if re.search("%[HIklRTXrcs+]", pattern) else pl.Date
        try:
            parsed = text.str.strptime(kind, pattern, strict=False)
        except pl.exceptions.PolarsError as error:
            raise BadValue(f"`time_format` {pattern!r} cannot be used: {error}") from None
        return self._place(parsed.dt.replace_time_zone("UTC") if "%s" in pattern else parsed)

    def _like_longest(self, text: pl.Series) -> pl.Series:
        """ISO times of one width, which Polars reads ten times as fast as others."""
        model = _ISO.match(text[text.str.len_bytes().arg_max() or 0])
        if not model or not _parsed(model[0], None):
            return _NO_TIMES.clear(len(text))
        between, digits = model.groups("")
        fraction = f".%{len(digits)}f" if len(digits) in (3, 6, 9) else digits and "%.f"
        pattern, zones = f"%Y-%m-%d{between}%H:%M:%S{fraction}", text.str.slice(model.end())
        wall = text.str.head(model.end()).str.to_datetime(pattern, strict=False, cache=False)
        if (zones == "").all():
            return self._place(wall)
        seen = zones.unique().str.extract(r"^ ?(Z|UTC|[+-][\d:]+)$", 0).drop_nulls()
        east = {z: found[0].utcoffset() for z in seen if (found := _parsed(model[0] + z, None))}
        offsets = zones.replace_strict(east, default=None, return_dtype=pl.Duration("us"))
        return (wall - offsets).cast(INSTANT)

    def _from_digits(self, text: pl.Series) -> pl.Series:
        if (numbers := text.cast(pl.Int64, strict=False)).has_nulls():
            rounded = text.str.contains(r"^\d[.,]\d{1,8}[eE]\+\d+$")
            refuse(text, rounded, "a time that lost its last digits. Export it again.")
            numbers = text.str.replace(",", ".").cast(pl.Float64, strict=False)
        return self._from_numbers(numbers)

    def _from_spellings(self, text: pl.Series) -> pl.Series:
        """dateutil is slow, so it reads each distinct hour, and the minutes are added after."""
        _, minutes, seconds = text.str.extract_groups(_MINUTES).struct.unnest()
        seconds = seconds.str.replace(",", ".").cast(pl.Float64).fill_null(0)
        past = ((minutes.cast(pl.Float64).fill_null(0) * 60 + seconds) * 1e6).round().cast(pl.Int64)
        hours, starts = text.str.replace(_MINUTES, "${1}00"), {}
        for hour in hours.unique(maintain_order=True):
            found = _parsed(hour, self._day_first if re.match(_SHORT_FIRST, hour) else None)
            if not found:
                break  # the column is refused
            start = found[0] if found[1] else datetime.combine(found[0], self.game.day_start)
            start = start.replace(tzinfo=start.tzinfo or ZoneInfo(self.game.timezone))
            starts[hour] = round(start.timestamp() * 1e6)
        micros = hours.replace_strict(starts, default=None, return_dtype=pl.Int64)
        return _instants(micros + past)

    @cached_property
    def _day_first(self) -> bool:
        """Whether dates like 03/04/21 start with the day. One value anywhere may settle it."""
        start = pl.first().cast(pl.String).str.extract(_SHORT_FIRST, 0).drop_nulls().unique()
        dates = pl.concat(each.select(start).collect() for each in self.column()).to_series()
        dates = dates.unique().sort()
        a, b, _ = dates.str.extract_groups(_SHORT_FIRST).struct.unnest().cast(pl.Int32)
        advice = 'first. Set `time_format`, such as "%d/%m/%Y %H:%M" or "%y/%m/%d %H:%M:%S".'
        # A log's days lie closest together when they are read in the right order.
        plain = dates.str.strip_chars().str.replace_all(r"[-.] ?", "/")
        read = [plain.str.to_date(f, strict=False) for f in ("%y/%m/%d", "%d/%m/%y", "%m/%d/%y")]
        gaps = [r.sort().diff().median() or timedelta(0) for r in read if not r.has_nulls()]
        if not read[0].has_nulls() and gaps[0] == min(gaps) and (gaps[0] or "." not in dates[0]):
            refuse(dates, a >= 0, f"which may have the year {advice}")
        if (b > 12).any():
            refuse(dates, a > 12, f"and {dates.filter(b > 12)[0]!r}. Export dates in one order.")
        elif (a <= 12).all():
            refuse(dates, a != b, f"which may have the day or the month {advice}")
        return bool((a > 12).any())


@lru_cache(maxsize=100_000)
def _parsed(text: str, day_first: bool | None) -> tuple[datetime, bool] | None:
    """What dateutil reads, and whether that has a time of day. None where it would be guessing."""
    # dateutil takes GMT+3 to be west, as POSIX does, and no name after an offset.
    text = re.sub(r"(?:UTC|GMT)(?=[+-])|([+-]\d\d:?\d\d) UTC$", r" \1", text.upper())
    unsure = day_first is None and not re.match(r"\d{4}(\D|\d{4})", text)
    flipped = {"dayfirst": day_first or unsure, "yearfirst": unsure and not text.isupper()}
    try:
        one = parse(text, default=datetime(2000, 1, 1), dayfirst=day_first, tzinfos=_zone)
        other = parse(text, default=datetime(2004, 3, 2, 1), tzinfos=_zone, **flipped)
    except (ValueError, ArithmeticError):
        return None
    return (one, one == other) if one.date() == other.date() else None


def _zone(name: str | None, east: int | None) -> int | None:
    if east is None and name:  # CST is the name of three zones
        raise ValueError(name)
    return east


def _instants(micros: pl.Series) -> pl.Series:
    return micros.round().clip(*_LIMITS).cast(pl.Int64).cast(INSTANT)
