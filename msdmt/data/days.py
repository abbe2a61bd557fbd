"""Game days: each runs from one local `day_start` to the next, be that 23, 24 or 25 hours."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from pydantic import TypeAdapter, ValidationError

from msdmt.data.game import Game
from msdmt.errors import InputError

MINUTE = 60_000_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR
EPOCH = date(1970, 1, 1)
INSTANT = pl.Datetime("us", "UTC")


def day_starts(game: Game, days: np.ndarray) -> np.ndarray:
    """When each day, numbered from 1970, starts, in epoch microseconds."""
    if game.timezone == "UTC":
        offset = game.day_start.hour * HOUR + game.day_start.minute * MINUTE
        return days.astype(np.int64) * DAY + offset
    distinct, back = np.unique(days, return_inverse=True)
    starts = (day_start(game, EPOCH + timedelta(int(day))) for day in distinct)
    return np.array([int(start.timestamp()) for start in starts], np.int64)[back] * 1_000_000


def day_start(game: Game, day: date) -> datetime:
    """The instant at which a game day starts, in UTC."""
    return datetime.combine(day, game.day_start, ZoneInfo(game.timezone)).astimezone(UTC)


def game_days(game: Game, times: pl.Series) -> pl.Series:
    """The game day of each instant. There must be no nulls."""
    micros = times.to_physical().to_numpy()
    if not len(micros):
        return pl.Series("day", dtype=pl.Date)
    first, last = micros.min() // DAY, micros.max() // DAY
    near = np.arange(first, last + 1)
    if len(near) > 1000:  # a wrong clock, most likely
        near = near[np.bincount(micros // DAY - first) > 0]
    days = np.unique(near[:, None] + np.arange(-2, 2)).astype(np.int32)
    starts = day_starts(game, days)
    offsets = np.unique(starts - days * np.int64(DAY))
    if len(offsets) == 1:  # the clocks do not change
        found = micros - offsets[0]
        found //= DAY
    else:
        found = days[np.searchsorted(starts, micros, side="right") - 1]
    return pl.Series("day", found.astype(np.int32, copy=False)).cast(pl.Date)


def as_date(day: date | str | None) -> date | None:
    """A date, or one written like 2021-03-16."""
    if day is None or type(day) is date:
        return day
    try:
        return TypeAdapter(date).validate_python(str(day))
    except ValidationError:
        raise InputError(f"Write a date as 2021-03-16, not {day!r}.") from None


def within(start: date, stop: date) -> pl.Expr:
    """Rows whose `day` is from `start` up to, but not including, `stop`."""
    return pl.col("day").is_between(start, stop, closed="left")


def before(cutoff: date, days: int) -> pl.Expr:
    return within(cutoff - timedelta(days), cutoff)


def window_days(day: pl.Series, cutoff: date, days: int) -> np.ndarray:
    """Each day's position among the `days` before the cutoff."""
    return day.to_physical().to_numpy() - ((cutoff - EPOCH).days - days)


def day_range(start: date, stop: date) -> list[date]:
    return [start + timedelta(step) for step in range((stop - start).days)]
