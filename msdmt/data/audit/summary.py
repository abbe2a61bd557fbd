"""The totals of each day that the audit judges. Shards hold whole players, so theirs add up."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl

from msdmt.data.audit.shortfalls import SETTLED
from msdmt.data.codes import codes_of
from msdmt.data.logs import Logs

MULTIPLES = (2, 3, 5)
_ESTABLISHED = 21
"""Days after their first visit until a player can be a regular, unless the log is younger."""


@dataclass(frozen=True)
class Days:
    """Each array has a row for every day of the log, and all but `log_events` count players."""

    first: date
    players: np.ndarray
    new: np.ndarray
    returned: np.ndarray
    """Those who also played the day before."""
    log_events: np.ndarray
    """The sum of the logarithm of each player's events."""
    multiples: np.ndarray
    """Those whose events are a multiple of each of `MULTIPLES`."""
    arrivals: np.ndarray
    """By the three-hour part of the day in which they start."""
    waits: np.ndarray
    """Regulars, who play for the third day in a week, by the days until their next visit, less one.

    The last column has those who stay away for longer than `SETTLED` days.
    """

    def __len__(self) -> int:
        return len(self.players)

    def day(self, number: int) -> date:
        return self.first + timedelta(number)


def summarise_days(logs: Logs) -> Days:
    shards = [_totals(logs, shard) for shard in range(logs.contents.shards)]
    totals = {name: np.sum([shard[name] for shard in shards], axis=0) for name in shards[0]}
    return Days(logs.first_day, **totals)


def rows_per_day(logs: Logs, rows: pl.LazyFrame) -> np.ndarray:
    counted = rows.filter(pl.col("day") >= logs.first_day).group_by("day").len().collect()
    days = (logs.until - logs.first_day).days
    return np.bincount(_numbers(logs, counted["day"]), counted["len"], days)


def _numbers(logs: Logs, days: pl.Series) -> np.ndarray:
    return codes_of(days) - (logs.first_day - date(1970, 1, 1)).days


def _totals(logs: Logs, shard: int) -> dict[str, np.ndarray]:
    player, length = pl.col("player"), (logs.until - logs.first_day).days
    played = logs.scan(f"daily-{shard}").filter(pl.col("events") > 0)
    rows = played.select("day", "events", "first_hour", new=player.ne_missing(player.shift()))
    table = rows.collect()
    day = _numbers(logs, table["day"])
    events, new = table["events"].to_numpy(), table["new"].to_numpy()

    def total(weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(day, weights, length).astype(np.float64)

    def by(kind: np.ndarray, kinds: int, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(day * kinds + kind, weights, length * kinds).reshape(length, kinds)

    number = new.cumsum() - 1
    since = np.where(new, SETTLED + 1, np.diff(day, prepend=0)).clip(max=SETTLED + 1)
    wait = np.roll(since, -1)
    start = day[new][number]
    regular = (since + np.roll(since, 1) < 7) & ((start < 7) | (day - start >= _ESTABLISHED))
    return {
        "players": total(),
        "new": total(new),
        "returned": total(since == 1),
        "log_events": total(np.log(events)),
        "multiples": np.column_stack([total(events % times == 0) for times in MULTIPLES]),
        "arrivals": by((table["first_hour"].to_numpy() / 3).astype(np.int32).clip(0, 7), 8),
        "waits": by(wait - 1, SETTLED + 1, regular),
    }
