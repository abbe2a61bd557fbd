"""A small made-up game of realistic shape, and the ways in which its export can go wrong."""

from datetime import datetime, timedelta
from functools import cache

import numpy as np
import polars as pl

from tests.data.games import PAYMENTS, read

START, DAYS = datetime(2021, 3, 1), 56
"""The export is made at noon after this many whole days."""
STEPS = ["fight", "trade", "build", "chat", "explore", "collect"]
PRICES = [1.99, 4.99, 9.99, 24.99]
uid, ts, price = pl.col("uid"), pl.col("ts"), pl.col("price")


@cache
def clean(seed=0, installs=35):
    """Events and payments. About 400 play on a day, and 25 of them pay."""
    rng = np.random.default_rng(seed)
    arrival = np.repeat(np.arange(-60, DAYS + 1), installs)
    players, days = len(arrival), np.arange(DAYS + 1)
    stays = rng.exponential(np.where(rng.random(players) < 0.45, 2, 40))
    keenness, pays = rng.beta(2.5, 2, players), rng.random(players) < 0.25
    age = days - arrival[:, None]
    chance = keenness[:, None] * np.where((days + 2) % 7 < 2, 1.15, 1)
    playing = (age == 0) | ((age > 0) & (age < stays[:, None]) & (rng.random(age.shape) < chance))
    who, day = np.nonzero(playing)
    begins, lengths = (
        day * 86_400 + rng.integers(85_000, size=len(day)),
        2 + rng.poisson(4, len(day)),
    )
    visit = np.repeat(np.arange(len(day)), lengths)
    step = np.arange(len(visit)) - (lengths.cumsum() - lengths)[visit]
    bought = np.flatnonzero(pays[who] & (rng.random(len(who)) < 0.25))

    def table(visits, seconds, **columns):
        ids = pl.format("u{}", pl.lit(pl.Series(who[visits])).cast(pl.String).str.zfill(5))
        times = START + pl.duration(seconds=pl.Series(begins[visits] + seconds))
        rows = pl.DataFrame(columns).select(ids.alias("uid"), times.alias("ts"), *columns)
        return rows.filter(between(0, DAYS + 0.5)).sort("ts", "uid")

    return (
        table(visit, 45 * step, name=rng.choice(STEPS, len(visit))),
        table(bought, 10, price=rng.choice(PRICES, len(bought), p=[0.45, 0.3, 0.17, 0.08])),
    )


def between(first, last):
    return ts.is_between(START + timedelta(first), START + timedelta(last), closed="left")


def some(share):
    """A fixed share of the players, spread evenly over their ids."""
    return uid.str.slice(1).cast(pl.Int64) * 0.618034 % 1 < share


def changed(table, column, where, value):
    return table.with_columns(pl.when(where).then(value).otherwise(column).alias(column))


def export(folder, events=None, pay=None, more=None, seed=0, **game):
    """The logs of the clean game, with these tables in place of its own."""
    own_events, own_pay = clean(seed)
    files = {"events": own_events if events is None else events}
    files["pay"] = own_pay if pay is None else pay
    game["payments"] = PAYMENTS | game.get("payments", {})
    return read(
        folder, files | (more or {}), events={"event": "name"} | game.pop("keys", {}), **game
    )
