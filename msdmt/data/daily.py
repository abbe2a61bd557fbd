"""A row for each player and day with activity. It looks at nothing outside that day."""

import numpy as np
import polars as pl

from msdmt.data.codes import changes, codes_of
from msdmt.data.days import HOUR, MINUTE, day_starts
from msdmt.data.game import Game
from msdmt.data.sessions import SESSION_GAP_MINUTES

SESSION_GAP = SESSION_GAP_MINUTES * MINUTE
EVENT_FEATURES = [
    "events",
    "event_types",
    "sessions",
    "minutes",
    "longest_minutes",
    "active_hours",
    "first_hour",
    "last_hour",
]
PAYMENT_FEATURES = ["purchases", "spend"]


def net(amounts: pl.Expr) -> pl.Expr:
    """The total, floored at zero. Whole millionths add up the same in any order, with no dust."""
    millionths = (amounts * 1e6).round().cast(pl.Int128).sum()
    return (millionths.cast(pl.Float64).clip(lower_bound=0) / 1e6).round(6)


def active(daily: pl.LazyFrame, days: pl.Expr) -> pl.Series:
    """The players with activity on the given days, sorted."""
    return daily.filter(days).select("player").unique().collect().to_series().sort()


def summarise(
    game: Game, events: pl.DataFrame, payments: pl.DataFrame | None
) -> tuple[pl.DataFrame, int]:
    """The daily table, and how many purchases are not in it for being renewals with no play.

    `events` is one shard, in order; `payments` are the same players'.
    """
    amount = pl.col("amount")
    schema = {"player": pl.String, "day": pl.Date, "amount": pl.Float64, "renewal": pl.Boolean}
    paid = (
        (pl.DataFrame(schema=schema) if payments is None else payments)
        .group_by("player", "day")
        .agg(
            purchases=(amount > 0).sum().cast(pl.Int64),
            spend=net(amount),
            renewals=pl.sum("renewal"),
        )
    )
    daily = _play(game, events).join(paid, on=["player", "day"], how="full", coalesce=True)
    daily = daily.fill_null(0)
    active = (pl.col("events") > 0) | (pl.col("purchases") > pl.col("renewals"))
    renewals = int(daily.filter(~active)["renewals"].sum())
    return daily.filter(active).drop("renewals").sort("player", "day"), renewals


def _distinct(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How many different values each of the groups 0, 1, ... has. Rows are by group."""
    width = int(values.max(initial=0)) + 1
    kind = np.min_scalar_type((int(groups.max(initial=0)) + 1) * width)
    pairs = groups.astype(kind)
    pairs *= kind.type(width)
    pairs += values.astype(kind, copy=False)
    pairs.sort()
    return np.add.reduceat(changes(pairs), np.flatnonzero(changes(groups)), dtype=np.int64)


def _play(game: Game, events: pl.DataFrame) -> pl.DataFrame:
    player, day, time, event = (
        codes_of(events[name]) for name in ("player", "day", "time", "event")
    )
    new_day = changes(player) | changes(day)
    firsts = np.flatnonzero(new_day)
    counts = np.diff(firsts, append=len(events))
    group = np.repeat(np.arange(len(firsts), dtype=np.uint32), counts)
    start = day_starts(game, day[firsts])
    clock = np.repeat(-start, counts)
    clock += time

    # How far play has reached. An event's end past its day was not yet known on that day.
    reach = clock
    if "end" in events.columns:
        length = np.repeat(day_starts(game, day[firsts] + 1) - start, counts)
        lasts = (events["end"] - events["time"]).to_physical().fill_null(0).to_numpy()
        apart = group * np.int64(48 * HOUR)
        reach = np.maximum.accumulate(np.clip(clock + lasts, clock, length) + apart) - apart
    new_spell = new_day.copy()
    new_spell[1:] |= clock[1:] - reach[:-1] > SESSION_GAP
    spells = np.flatnonzero(new_spell)
    minutes = (reach[spells + np.diff(spells, append=len(events)) - 1] - clock[spells]) / MINUTE
    first_spells = np.flatnonzero(new_day[spells])

    sessions = np.bincount(group[spells])
    if "session" in events.columns:
        session = events["session"]
        rows = np.flatnonzero(new_day | session.ne_missing(session.shift()).to_numpy())
        ranks = session.gather(rows).rank("dense").fill_null(0).to_numpy()
        sessions = _distinct(group[rows], ranks)
    return pl.DataFrame(
        {
            "player": events["player"].gather(firsts).cast(pl.String),
            "day": events["day"].gather(firsts),
            "events": np.add.reduceat(events["count"].to_numpy(), firsts, dtype=np.int64)
            if "count" in events.columns
            else counts,
            "event_types": _distinct(group, event),
            "sessions": sessions,
            "minutes": np.add.reduceat(minutes, first_spells),
            "longest_minutes": np.maximum.reduceat(minutes, first_spells),
            "active_hours": np.bincount(group[new_day | changes(clock // HOUR)]),
            "first_hour": clock[firsts] / HOUR,
            "last_hour": clock[firsts + counts - 1] / HOUR,
        }
    )
