"""What an analyst would compute from each player's daily history, however far back it goes.

A feature's name is also how it is shown as a reason, and how a saved model asks for it.
"""

import re
from datetime import date

import numpy as np
import polars as pl
from scipy import sparse

from msdmt.data.daily import net
from msdmt.data.days import before
from msdmt.data.logs import Logs

Columns = dict[str, np.ndarray]

LONGEST_HISTORY = 730
RECENCY = "days since last play"
TENURE = "days since first seen"
ACTIVE_DAYS = "active days in the observation window"
LAST_SPEND = "spend in the last period"
TOTAL_SPEND = "spend to date"
LARGEST_PURCHASE = "largest purchase"
NEWCOMER = "newcomer"
WEEKDAY = "day of the week"
SENIORITY = "share of the logs' days since first seen"
ABOUT_THE_CUTOFF = (WEEKDAY, SENIORITY)
"""Features that help a model, but say nothing to a reader about a player."""
STEADY = (
    RECENCY,
    ACTIVE_DAYS,
    NEWCOMER,
    *(f"{what} on the last active day" for what in ("events", "sessions", "minutes")),
    "spend on the last day with a purchase",
)
"""Features that do not shift by themselves as the logs grow longer."""


def habits(logs: Logs, cutoff: date, players: list[str]) -> Columns:
    """`players` is sorted, and each was active before `cutoff`."""
    windows = logs.game.windows
    reach = min((cutoff - logs.first_day).days, max(LONGEST_HISTORY, windows.cohort))
    row = pl.col("player").cast(pl.Enum(players), strict=False).to_physical().cast(pl.Int64)
    days = (
        logs.daily.filter(before(cutoff, reach))
        .with_columns(row, age=(cutoff - pl.col("day")).dt.total_days())
        .drop_nulls("player")
        .collect()
        .sort("player", "day")
    )
    columns = _rhythm(days, windows.label, windows.observe)
    columns |= _rates(days, columns[TENURE], windows.label, paying=logs.payments is not None)
    if logs.payments is not None:
        columns |= _spending(logs.payments.with_columns(row), days, cutoff, windows.label)
    columns[WEEKDAY] = np.full(len(players), cutoff.isoweekday())
    # Whoever shows up in the logs' first days may have been playing for years.
    columns[SENIORITY] = columns[TENURE] / reach
    columns[NEWCOMER] = columns[TENURE] <= min(windows.observe, reach - windows.cohort)
    return columns


def _rhythm(days: pl.DataFrame, period: int, observe: int) -> Columns:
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


def _rates(days: pl.DataFrame, tenure: np.ndarray, period: int, paying: bool) -> Columns:
    """Means per day since the player was first seen, which do not grow with the logs' length."""
    ages = np.arange(1, tenure.max() + 1)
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

    counts = {"share of days active": np.ones(len(days))}
    for what in ("events", "sessions", "minutes", *(("purchases", "spend") if paying else ())):
        counts[f"{what} per day"] = days[what].to_numpy()
    cells = (days["player"].to_numpy(), days["age"].to_numpy() - 1)
    columns: Columns = {}
    for what, values in counts.items():
        sums = sparse.coo_array((values, cells), (len(tenure), len(ages))).tocsr() @ kernels
        rates = dict(zip(weights, ratio(sums, exposure).T, strict=True))
        columns |= {f"{what} ({when})": rate for when, rate in rates.items()}
        short, middle, long = list(rates.values())[-3:]
        columns[f"{what}, lately over usual"] = ratio(short, middle)
        columns[f"{what}, this period over usual"] = ratio(middle, long)
    return columns


def _spending(payments: pl.DataFrame, days: pl.DataFrame, cutoff: date, period: int) -> Columns:
    paid, amount = pl.col("purchases") > 0, pl.col("amount")
    age, spend = pl.col("age").filter(paid), pl.col("spend").filter(paid)
    habit = days.group_by("player", maintain_order=True).agg(
        **{
            "days since the last purchase": age.last(),
            "days since the first purchase": age.first(),
            "days with a purchase": paid.sum(),
            "share of active days with a purchase": paid.mean(),
            "spend per day with a purchase": spend.mean(),
            "median spend on a day with a purchase": spend.median(),
            "spend on the last day with a purchase": spend.last(),
            "most spend in a day": spend.max(),
        }
    )
    totals = (
        payments.filter(before(cutoff, LONGEST_HISTORY))
        .group_by("player")
        .agg(
            **{
                LAST_SPEND: net(amount.filter(before(cutoff, period))),
                TOTAL_SPEND: net(amount),
                "refunds to date": net(-amount.clip(upper_bound=0)),
                LARGEST_PURCHASE: amount.max().clip(lower_bound=0),
            }
        )
    )
    totals = habit.select("player").join(totals, "player", "left", maintain_order="left")
    return _columns(habit) | _columns(totals.fill_null(0))


def family(feature: str) -> str:
    """A feature's name without its look-back."""
    return re.sub(r" \([^()']*\)$", "", feature)


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """NaN where `bottom` is not positive."""
    unknown = np.full(np.broadcast_shapes(top.shape, bottom.shape), np.nan)
    return np.divide(top, bottom, out=unknown, where=bottom > 0)


def _columns(table: pl.DataFrame) -> Columns:
    return {column.name: column.cast(pl.Float64).to_numpy() for column in table.drop("player")}
