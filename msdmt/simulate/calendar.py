"""From the simulator's day numbers, which count from the first logged day, to dates and times."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from msdmt.simulate.state import WARM_UP
from msdmt.simulate.world import DAY_START, World

MINUTE = 60_000
HOUR = 60 * MINUTE


def dates(world: World, days: np.ndarray) -> np.ndarray:
    return np.datetime64(world.first_day) + days


def months(world: World, days: np.ndarray) -> np.ndarray:
    """Calendar months since that of the first day."""
    return (dates(world, days).astype("M8[M]") - np.datetime64(world.first_day, "M")).astype(int)


def day_starts(world: World, days: np.ndarray) -> np.ndarray:
    """Epoch milliseconds at which these game days begin."""
    first = datetime.combine(world.first_day, DAY_START, ZoneInfo(world.timezone))
    seconds = [(first + timedelta(day)).timestamp() for day in range(-WARM_UP, world.days + 1)]
    return 1000 * np.array(seconds, np.int64)[days + WARM_UP]


def instants(milliseconds: np.ndarray) -> pl.Series:
    return pl.Series(milliseconds, dtype=pl.Int64).cast(pl.Datetime("ms", "UTC"))
