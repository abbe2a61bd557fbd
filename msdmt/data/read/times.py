"""A column of dates, times, epochs or text, read as instants. What is ambiguous is refused."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import time
from functools import cached_property

import polars as pl

from msdmt.data.days import DAY, INSTANT, day_starts, game_days
from msdmt.data.game import Game
from msdmt.data.read import stamps
from msdmt.data.read.values import BadValue, present, refuse

_NANOS = {"epoch_s": 10**9, "epoch_ms": 10**6, "epoch_us": 10**3, "epoch_ns": 1}
_EXCEL_EPOCH = 25_569
# Wilder clocks are held to the years 1000 and 9000, where every library can still count.
_LIMITS = (-354_285 * DAY, 2_567_655 * DAY)
_UNREADABLE = "which is no date or time. Mend it, or give its pattern as `time_format`."


@dataclass
class Clock:
    """Reads one column of one table."""

    game: Game
    format: str | None
    column: Callable[[], Iterable[pl.Series]]
    """All of the column, over every file: one value there may settle the order of dates."""

    def instants(self, values: pl.Series) -> pl.Series:
        """A bare date is the start of that game day."""
        if values.dtype.is_temporal() and values.dtype not in (pl.Date, pl.Datetime):
            refuse(values, values.is_not_null(), _UNREADABLE)
        if values.dtype in (pl.Date, pl.Datetime):
            return self._place(values)
        if values.dtype.is_numeric() and "%" not in (self.format or ""):
            return self._from_numbers(values)
        text = present(values)
        read = self._from_text(text)
        refuse(text, read.is_null() & text.is_not_null(), _UNREADABLE)
        return read

    def days(self, values: pl.Series) -> pl.Series:
        """The game day that each value names. Midnight stands for its date, as in Excel."""
        if values.dtype == pl.Date:
            return _bounded_days(values).cast(pl.Date)
        distinct = values.unique()
        times = self.instants(distinct)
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
            days = _bounded_days(values)
            starts = pl.Series(day_starts(self.game, days.fill_null(0).to_numpy()))
            return starts.set(values.is_null(), None).cast(INSTANT)
        micros = _bounded(values.dt.cast_time_unit("us").to_physical())
        if values.dtype.time_zone or self.game.timezone == "UTC":  # type: ignore[attr-defined]
            return micros
        wall = pl.lit(micros.dt.replace_time_zone(None))
        at, hour_before = (
            each.dt.replace_time_zone(self.game.timezone, ambiguous="earliest", non_existent="null")
            for each in (wall, wall - pl.duration(hours=1))
        )
        # A time that a clock change skipped is read as by a clock not yet put forward.
        zoned = pl.coalesce(at, hour_before + pl.duration(hours=1))
        return pl.select(zoned.dt.convert_time_zone("UTC")).to_series()

    def _from_numbers(self, values: pl.Series) -> pl.Series:
        if not values.dtype.is_integer():
            values = values.cast(pl.Float64).fill_nan(None)
        if self.format == "excel":
            wall = ((values - _EXCEL_EPOCH) * 86_400_000.0).round().cast(pl.Int64, strict=False)
            dates = (values - _EXCEL_EPOCH).cast(pl.Int32, strict=False).cast(pl.Date)
            times = self._place(wall.cast(pl.Datetime("ms")))
            return self._place(dates) if (values % 1 == 0).all() else times
        if self.format:
            return _epoch(values, _NANOS[self.format])
        size = values.cast(pl.Float64).abs()
        read = stamps.unread(values)
        # 20190301, 201903011200 and 20190301120000 are dates: as epochs they would be absurd.
        for digits, pattern in ((8, "%Y%m%d"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S")):
            fits = size.is_between(1970 * 10.0 ** (digits - 4), 2100 * 10.0 ** (digits - 4))
            if fits.any():
                spelled = values.cast(pl.Int64, strict=False).cast(pl.String)
                read = self._by_pattern(spelled, pattern).zip_with(fits, read)
        for limit, nanos in zip((1e11, 1e14, 1e17, float("inf")), _NANOS.values(), strict=True):
            fits = (size <= limit) & read.is_null()
            if fits.all(ignore_nulls=False):
                return _epoch(values, nanos)
            if fits.any():
                read = _epoch(values, nanos).zip_with(fits, read)
        return read

    def _by_pattern(self, text: pl.Series, pattern: str) -> pl.Series:
        if "%H" in pattern and "%M" not in pattern:  # Polars takes no hour without its minute
            text, pattern = text + " 00", pattern + " %M"
        timed = any(f"%{code}" in pattern for code in "HIklRTXrcs+")
        try:
            parsed = text.str.strptime(
                pl.Datetime("us") if timed else pl.Date, pattern, strict=False
            )
        except pl.exceptions.PolarsError as error:
            raise BadValue(f"`time_format` {pattern!r} cannot be used: {error}") from None
        return self._place(parsed.dt.replace_time_zone("UTC") if "%s" in pattern else parsed)

    def _from_text(self, text: pl.Series) -> pl.Series:
        if self.format and "%" in self.format:
            return self._by_pattern(text, self.format)
        read = stamps.unread(text)
        steps: list[Callable[[pl.Series], pl.Series]] = [
            lambda text: self._place(stamps.like_first(text)),
            lambda text: self._place(stamps.iso(text)),
            self._from_digits,
            self._from_parts,
        ]
        for step in [self._from_digits] if self.format else steps:
            left = read.is_null() & text.is_not_null()
            if left.any():
                read = (
                    step(text)
                    if left.all()
                    else read.scatter(left.arg_true(), step(text.filter(left)))
                )
        return read

    def _from_digits(self, text: pl.Series) -> pl.Series:
        whole = self._from_numbers(text.cast(pl.Int64, strict=False))
        if not whole.has_nulls():
            return whole
        rounded = text.str.contains(r"^\d[.,]\d{1,8}[eE]\+\d+$")
        refuse(text, rounded, "a time that lost its last digits in a spreadsheet. Export it anew.")
        rest = self._from_numbers(text.str.replace(",", ".").cast(pl.Float64, strict=False))
        return whole.zip_with(whole.is_not_null(), rest)

    def _from_parts(self, text: pl.Series) -> pl.Series:
        distinct = text.unique(maintain_order=True)
        forms = stamps.taken_apart(distinct, lambda: self._day_first)
        read = pl.select(pl.coalesce(self._place(form) for form in forms)).to_series()
        return text.replace_strict(distinct, read, return_dtype=INSTANT)

    @cached_property
    def _day_first(self) -> bool:
        return stamps.day_first(self.column())


def _epoch(values: pl.Series, nanos: int) -> pl.Series:
    if nanos == 1 and values.dtype.is_integer():
        return _bounded((values // 1000).cast(pl.Int64, strict=False))
    # Floats count microseconds exactly until the year 2255.
    micros = (values.cast(pl.Float64) * (nanos / 1000)).round()
    return micros.clip(*_LIMITS).cast(pl.Int64).cast(INSTANT)


def _bounded_days(dates: pl.Series) -> pl.Series:
    return dates.to_physical().clip(_LIMITS[0] // DAY, _LIMITS[1] // DAY)


def _bounded(micros: pl.Series) -> pl.Series:
    return micros.clip(*_LIMITS).cast(INSTANT)
