"""History features: recency, frequency and spend, from each player's days up to a cutoff."""

from datetime import date
from functools import partial

import numpy as np
import polars as pl
from scipy import sparse

from msdmt.data.daily import net
from msdmt.data.days import before
from msdmt.data.logs import Logs
from msdmt.features.names import (
    ACTIVE_DAYS,
    LARGEST_PURCHASE,
    LAST_SPEND,
    NEWCOMER,
    PEAK_PAYMENT,
    PEAK_PERIOD,
    RECENCY,
    REPEATED_DAY,
    REPEATED_SPEND,
    SENIORITY,
    TENURE,
    TOTAL_SPEND,
    WEEKDAY,
    Columns,
)

LONGEST_HISTORY = 730


def history_features(logs: Logs, cutoff: date, players: list[str]) -> Columns:
    """`players` is sorted, and each was active before `cutoff`."""
    windows = logs.game.windows
    reach = min((cutoff - logs.first_day).days, max(LONGEST_HISTORY, windows.cohort))
    row = pl.col("player").cast(pl.Enum(players), strict=False).to_physical().cast(pl.Int64)
    age = (cutoff - pl.col("day")).dt.total_days()
    days = (
        logs.daily.filter(before(cutoff, reach))
        .with_columns(row, age=age)
        .drop_nulls("player")
        .collect()
        .sort("player", "day")
    )
    columns = _recency_and_frequency(days, windows.label, windows.observe)
    rates = partial(_rates, tenure=columns[TENURE], reach=reach, period=windows.label)
    columns |= rates(days, "share of days active", pl.lit(1.0))
    for what in ("events", "sessions", "minutes"):
        columns |= rates(days, f"{what} per day", pl.col(what))
    if logs.payments is not None:
        payments = logs.payments.filter(before(cutoff, max(reach, LONGEST_HISTORY)))
        payments = payments.with_columns(row, age=age).drop_nulls("player")
        bought = _days_with_a_purchase(payments.filter(before(cutoff, reach)))
        for what in ("purchases", "spend"):
            columns |= rates(bought, f"{what} per day", pl.col(what))
        columns |= _spending(payments, bought, days, windows.label)
        columns |= _outlier_columns(payments, bought, len(players), windows.label)
    columns[WEEKDAY] = np.full(len(players), cutoff.isoweekday())
    # Whoever shows up in the logs' first days may have been playing for years.
    columns[SENIORITY] = columns[TENURE] / reach
    columns[NEWCOMER] = columns[TENURE] <= min(windows.observe, reach - windows.cohort)
    return columns


def _recency_and_frequency(days: pl.DataFrame, period: int, observe: int) -> Columns:
    age, gap = pl.col("age"), pl.col("gap")
    # On a day with a payment and no event the hour is not known, and is 0.
    recency = age.last() - pl.col("last_hour").last() / 24
    same_player = pl.col("player") == pl.col("player").shift()
    weekday = pl.col("day").dt.weekday()
    features = {
        RECENCY: recency,
        TENURE: age.first(),
        ACTIVE_DAYS: (age <= observe).sum(),
        "active days to date": pl.len(),
        "days since the second last active day": age.get(-2, null_on_oob=True),
        "days since the third last active day": age.get(-3, null_on_oob=True),
        "days between the last two active days": gap.last(),
        "mean days between active days": gap.mean(),
        "spread of the days between active days": gap.std(),
        "most days between active days": gap.max(),
        "current absence over the usual one": recency / gap.mean(),
        "breaks of a whole period": (gap > period).sum(),
        "share of periods with play": ((age - 1) // period).n_unique()
        / ((age.first() - 1) // period + 1),
        "share of active days at weekends": (weekday > 5).mean(),
        "usual hour of starting": pl.col("first_hour").mean(),
        "usual hour of stopping": pl.col("last_hour").mean(),
        "spread of the hour of starting": pl.col("first_hour").std(),
        "longest session in minutes": pl.col("longest_minutes").max(),
    }
    for what in ("events", "event_types", "sessions", "minutes", "active_hours"):
        words, column = what.replace("_", " "), pl.col(what)
        features[f"{words} per active day"] = column.mean()
        features[f"{words} on the last active day"] = column.last()
        features[f"{words} on the last active day over the usual"] = column.last() / column.mean()
    gaps = days.with_columns(gap=pl.when(same_player).then(-age.diff()))
    return _columns(gaps.group_by("player", maintain_order=True).agg(**features))


def _rates(
    days: pl.DataFrame, what: str, value: pl.Expr, tenure: np.ndarray, reach: int, period: int
) -> Columns:
    """Means per day since the player was first seen, which do not grow with the logs' length."""
    ages = np.arange(1, reach + 1)
    spans = sorted({2, 3, *(period * halves // 2 for halves in (1, 2, 4, 8, 16))})
    weights: Columns = {"last day": ages <= 1} | {
        f"last {n} days": ages <= n for n in spans if n > 1
    }
    weights["period before last"] = (period < ages) & (ages <= 2 * period)
    weights["to date"] = ages > 0
    for half_life in (period / 4, period, period * 3):
        weights[f"half-life {half_life:g} days"] = 0.5 ** (ages / half_life)
    kernels = np.stack(list(weights.values()), axis=1).astype(np.float64)
    exposure = kernels.cumsum(axis=0)[tenure.astype(np.int64) - 1]

    values = days.with_columns(value=value)["value"].to_numpy()
    cells = (days["player"].to_numpy(), days["age"].to_numpy() - 1)
    sums = sparse.coo_array((values, cells), (len(tenure), len(ages))).tocsr() @ kernels
    rates = dict(zip(weights, ratio(sums, exposure).T, strict=True))
    short, middle, long = list(rates.values())[-3:]
    return {f"{what} ({when})": rate for when, rate in rates.items()} | {
        f"{what}, lately over usual": ratio(short, middle),
        f"{what}, this period over usual": ratio(middle, long),
    }


def _days_with_a_purchase(payments: pl.DataFrame) -> pl.DataFrame:
    """Not from `logs.daily`, which lacks a day with only a subscription's renewal."""
    amount = pl.col("amount")
    days = payments.group_by("player", "age").agg(purchases=(amount > 0).sum(), spend=net(amount))
    return days.filter(pl.col("purchases") > 0).sort("player", -pl.col("age"))


def _spending(
    payments: pl.DataFrame, bought: pl.DataFrame, days: pl.DataFrame, period: int
) -> Columns:
    age, spend, amount = pl.col("age"), pl.col("spend"), pl.col("amount")
    active = days.group_by("player", maintain_order=True).agg((pl.col("purchases") > 0).mean())
    recency = {
        "days since the last purchase": age.last(),
        "days since the first purchase": age.first(),
    }
    sizes = {
        "spend per day with a purchase": spend.mean(),
        "median spend on a day with a purchase": spend.median(),
        "spend on the last day with a purchase": spend.last(),
        "most spend in a day": spend.max(),
    }
    totals = {
        LAST_SPEND: net(amount.filter(age <= period)),
        TOTAL_SPEND: net(amount),
        "refunds to date": net(-amount.clip(upper_bound=0)),
        LARGEST_PURCHASE: amount.max().clip(lower_bound=0),
    }
    return (
        _per_player(bought, len(active), recency)
        | _per_player(bought, len(active), {"days with a purchase": pl.len()}, 0)
        | {"share of active days with a purchase": active["purchases"].to_numpy()}
        | _per_player(bought, len(active), sizes)
        | _per_player(payments.filter(age <= LONGEST_HISTORY), len(active), totals, 0)
    )


def _outlier_columns(
    payments: pl.DataFrame, bought: pl.DataFrame, players: int, period: int
) -> Columns:
    age, spend, amount = pl.col("age"), pl.col("spend"), pl.col("amount")
    periods = payments.group_by("player", (age - 1) // period).agg(
        spend=net(amount), amount=amount.abs().max()
    )
    peaks = {PEAK_PERIOD: spend.max(), PEAK_PAYMENT: amount.max()}
    # Winsorised, since one or two large days may not recur: each is cut to twice the third largest.
    third = spend.sort(descending=True).get(2, null_on_oob=True).fill_null(0)
    fade = 0.5 ** (1 / (2 * period))
    exposure = (1 - fade ** age.max().clip(lower_bound=period)) / (1 - fade)
    repeated = (spend.clip(upper_bound=2 * third) * fade ** (age - 1)).sum() * period / exposure
    return _per_player(periods, players, peaks, 0) | _per_player(
        bought, players, {REPEATED_DAY: third, REPEATED_SPEND: repeated}, 0
    )


def _per_player(
    rows: pl.DataFrame, players: int, values: dict[str, pl.Expr], otherwise: float = np.nan
) -> Columns:
    """A player with no rows gets `otherwise`."""
    found = rows.group_by("player").agg(**values)
    columns = {name: np.full(players, otherwise, np.float64) for name in values}
    for name, column in _columns(found).items():
        columns[name][found["player"].to_numpy()] = column
    return columns


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """NaN where `bottom` is not positive."""
    unknown = np.full(np.broadcast_shapes(top.shape, bottom.shape), np.nan)
    return np.divide(top, bottom, out=unknown, where=bottom > 0)


def _columns(table: pl.DataFrame) -> Columns:
    return {column.name: column.cast(pl.Float64).to_numpy() for column in table.drop("player")}
