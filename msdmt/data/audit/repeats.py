"""Rows that were logged more than once, in tables with no id to merge them by."""

from datetime import timedelta

import numpy as np
import polars as pl

from msdmt.data.audit.findings import refusal
from msdmt.data.audit.stretches import flagged_stretch
from msdmt.data.audit.summary import MULTIPLES, Days

_ENOUGH = 30
_RESENT_WITHIN = timedelta(seconds=10)
_MOST_RESENT, _MOST_CHANGED, _NEARLY_ALL = 0.07, 0.25, 0.85


def refuse_repeated_events(days: Days) -> None:
    """Chance makes about half of the players' daily counts even. Doubling makes all of them so."""
    busy = np.flatnonzero(days.players >= _ENOUGH)
    for times, players in zip(MULTIPLES, days.multiples.T, strict=True):
        share = players[busy] / days.players[busy]
        repeated = busy[share > 0.95].tolist()
        # A game that always logs in pairs is consistent with itself.
        if repeated and (share < 0.7).any():
            raise refusal(
                "events",
                "repeats",
                f"on {len(repeated):,} days, the first being {days.day(repeated[0])}, every "
                f"player's events come in multiples of {times}, as if each row were repeated",
                "Remove the repeats from the export, or name a column that identifies a row as "
                "`events.id`",
            )


def refuse_repeated_payments(payments: pl.DataFrame) -> None:
    """`payments` is `Orders.rows`."""
    purchases = payments.filter(pl.col("amount") > 0).sort("series", "time", "rest")
    if len(purchases) < _ENOUGH:
        return
    signs = _signs(purchases)
    order = purchases["time"].arg_sort()
    purchases = purchases.select("player", "time", "day", "amount").gather(order)
    for flags, most in signs:
        flagged = purchases.with_columns(repeat=flags.gather(order))
        if len(stretch := flagged_stretch(flagged, "repeat", most)):
            repeats = stretch.filter("repeat")
            example = repeats.row(0, named=True)
            raise refusal(
                "payments",
                "repeats",
                f"{len(repeats):,} of the {len(stretch):,} purchases from {stretch['day'][0]} to "
                f"{stretch['day'][-1]} look like repeats of another by the same player, such as "
                f"{example['amount']:g} at {example['time']:%F %T} UTC",
                "Name the column that identifies an order as `payments.id`, or remove the "
                "repeats from the export",
            )


def _signs(purchases: pl.DataFrame) -> list[tuple[pl.Series, float]]:
    """Which purchases show each sign of being repeats, and the share that may do so innocently."""
    series, day, time, rest = (purchases[name] for name in ("series", "day", "time", "rest"))
    same = series.eq_missing(series.shift())
    groups = (~same | day.ne_missing(day.shift())).cum_sum().to_numpy()
    sizes = pl.Series(np.bincount(groups)[groups])
    signs = [(sizes % times == 0, _NEARLY_ALL) for times in MULTIPLES]
    if time.n_unique() <= 2 * day.n_unique():  # timed by day
        return signs
    soon = same & (time.diff() <= _RESENT_WITHIN)
    # The lines of one order differ in some other column, but share their instant.
    changed = soon & (time != time.shift())
    return [*signs, (soon & (rest == rest.shift()), _MOST_RESENT), (changed, _MOST_CHANGED)]
