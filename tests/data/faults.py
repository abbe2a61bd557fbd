"""A small made-up game of realistic shape, and the ways in which its export can go wrong."""

from datetime import datetime, timedelta
from functools import cache

import numpy as np
import polars as pl

from tests.data.games import PAYMENTS, PORTRAIT, read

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


KINDS = {
    "a server stops": "lacks",
    "ids go missing": "lacks|no events",
    "orders go missing": "lacks",
    "files overlap": None,
    "events repeat": "repeated",
    "orders repeat": "repeats",
    "amounts in cents": "unit",
    "a second currency": "currencies",
    "one id for many": "share it|lacks|no events",
    "ids in capitals": None,
    "ids replaced": "new ids|lacks|no events",
    "fast clocks": "lacks",
    "a column knows the future": None,
}
"""Each kind of fault, and the words that name it if it may be refused."""


def faulty(kind, size, days, seed=0):
    """Arguments of `export`, after a fault strikes the share `size` of the players on `days`."""
    (events, pay), hit = clean(seed), some(size) & days
    match kind:
        case "a server stops":
            return {"events": events.filter(~hit), "pay": pay.filter(~hit)}
        case "ids go missing":
            return {"events": changed(events, "uid", hit, None)}
        case "orders go missing":
            return {"pay": pay.filter(~hit)}
        case "files overlap":
            return {"more": {"events2": events.filter(hit), "pay2": pay.filter(hit)}}
        case "events repeat":
            return {"events": pl.concat([events, events.filter(hit)])}
        case "orders repeat":
            return {
                "pay": pl.concat([pay, pay.filter(hit).with_columns(ts + timedelta(seconds=2))])
            }
        case "amounts in cents":
            return {"pay": changed(pay, "price", hit, price * 100)}
        case "a second currency":
            code = pl.when(hit).then(pl.lit("JPY")).otherwise(pl.lit("USD"))
            return {"pay": changed(pay, "price", hit, price * 150).with_columns(paid_in=code)}
        case "one id for many":
            return {"events": changed(events, "uid", hit, pl.lit("unknown"))}
        case "ids in capitals":
            return {"pay": changed(pay, "uid", hit, uid.str.to_uppercase())}
        case "ids replaced":
            return {"events": changed(events, "uid", hit, "x" + uid)}
        case "fast clocks":
            return {"events": changed(events, "ts", hit, ts + timedelta(3))}
        case "a column knows the future":
            return {"more": {"daily": with_final_total(events, size)}, "portrait": PORTRAIT}


def with_final_total(events, size):
    """A portrait with a column, the share `size` of whose variance is the player's final total."""
    daily = events.group_by(uid, ds=ts.dt.date()).agg(moves=pl.len()).sort("uid", "ds")
    total = daily.select(pl.sum("moves").over(uid).log()).to_series().to_numpy()
    noise = np.random.default_rng(0).normal(0, total.std(), len(daily))
    return daily.with_columns(total=np.sqrt(size) * total + np.sqrt(1 - size) * noise)
