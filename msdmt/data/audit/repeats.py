"""Rows that were logged more than once, in tables with no id to merge them by."""

from datetime import timedelta

import numpy as np
import polars as pl

from msdmt.data.audit.findings import refusal
from msdmt.data.audit.summary import MULTIPLES

_NEARLY_ALL = 0.85
_ENOUGH = 30
_RESENT_WITHIN = timedelta(seconds=10)
_MOST_RESENT = 0.12


def refuse_repeated_events(days: pl.DataFrame) -> None:
    """Chance makes about half of the players' daily counts even. Doubling makes all of them so."""
    days = days.filter(pl.col("players") >= _ENOUGH)
    for times in MULTIPLES:
        share = days[f"multiples of {times}"] / days["players"]
        repeated = days.filter(share > 0.95)["day"]
        # A game that always logs in pairs is consistent with itself.
        if len(repeated) and (share < 0.7).any():
            raise refusal(
                "events",
                "repeats",
                f"on {len(repeated):,} days, the first being {repeated[0]}, every player's events "
                f"come in multiples of {times}, as if each row were repeated",
                "Remove the repeats from the export, or name a column that identifies a row as "
                "`events.id`",
            )


def refuse_repeated_payments(payments: pl.DataFrame) -> None:
    """`payments` has a column `rest`: a hash of the columns that game.yaml does not name."""
    purchases = payments.filter(pl.col("amount") > 0)
    if len(purchases) < _ENOUGH:
        return
    same = ["player", "amount", "rest"]
    purchases = purchases.sort(*same, "time").with_columns(
        resent=pl.all_horizontal(pl.col(same) == pl.col(same).shift()).fill_null(False)
        & (pl.col("time").diff() <= _RESENT_WITHIN),
        # However long apart, and whatever the other columns say.
        paired=pl.len().over("player", "day", "amount").pipe(_is_multiple),
    )
    tests = {"paired": _NEARLY_ALL}
    if purchases["time"].n_unique() > 2 * purchases["day"].n_unique():  # not timed by day
        tests["resent"] = _MOST_RESENT
    for test, most in tests.items():
        if len(stretch := _worst_stretch(purchases.sort("time", *same), test, most)):
            repeats = stretch.filter(test)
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


def _is_multiple(count: pl.Expr) -> pl.Expr:
    return pl.any_horizontal(count % times == 0 for times in MULTIPLES)


def _worst_stretch(rows: pl.DataFrame, flag: str, most: float) -> pl.DataFrame:
    """The run of rows in which `flag` most exceeds the share `most`, if by more than chance."""
    excess = np.r_[0, (rows[flag].to_numpy() - most).cumsum()]
    stop = int((excess - np.minimum.accumulate(excess)).argmax())
    start = int(excess[: stop + 1].argmin())
    stretch = rows[start:stop]
    several = stretch.filter(flag)["player"].n_unique() >= _ENOUGH / 2
    spread = np.sqrt(len(stretch) * most * (1 - most))
    return stretch if several and excess[stop] - excess[start] > 2 * spread else rows.clear()
