"""Checks on the data that come before any model: coverage, money, and leaks."""

import numpy as np
import polars as pl

from msdmt.data.daily import EVENT_FEATURES, PAYMENT_FEATURES
from msdmt.data.days import day_range, within
from msdmt.data.logs import Logs
from msdmt.data.snapshot import Snapshot

LEAK_AUC = 0.98
ENOUGH_TO_JUDGE = 10
"""With fewer players on either side of a label, a feature may separate them by chance."""


def coverage(logs: Logs) -> pl.DataFrame:
    """day, events, players, purchases and net revenue, on every day of the log."""
    days = pl.DataFrame({"day": day_range(logs.first_day, logs.until)})
    totals = logs.daily.group_by("day").agg(
        pl.sum("events", "purchases"), players=(pl.col("events") > 0).sum()
    )
    days = days.join(totals.collect(), on="day", how="left", maintain_order="left")
    if logs.payments is not None:
        revenue = logs.payments.group_by("day").agg(revenue=pl.sum("amount"))
        days = days.join(revenue, on="day", how="left", maintain_order="left")
    return days.fill_null(0)


def lookalikes(logs: Logs) -> dict[str, int]:
    """How many events and payments equal the row before, in every column that was read."""
    tables = {"events": [logs.scan(f"events-{shard}") for shard in range(logs.contents.shards)]}
    if logs.payments is not None:
        tables["payments"] = [logs.payments.lazy()]
    values = pl.all().to_physical()
    repeats = pl.all_horizontal(values.eq_missing(values.shift())).sum()
    return {
        key: sum(part.select(repeats).collect().item() for part in parts)
        for key, parts in tables.items()
    }


def revenue_by_month(logs: Logs) -> pl.DataFrame | None:
    """Totals to hold against the books, by the month of the game day. Nothing is floored here."""
    if logs.payments is None:
        return None
    amount = pl.col("amount")
    totals = {
        "payers": pl.col("player").filter(amount > 0).n_unique(),
        "purchases": (amount > 0).sum(),
        "gross": amount.clip(lower_bound=0).sum(),
        "refunds": (amount < 0).sum(),
        "refunded": amount.clip(upper_bound=0).abs().sum(),
        "net": amount.sum(),
    }
    rows = logs.payments.filter(within(logs.first_day, logs.until))
    months = rows.group_by(month=pl.col("day").dt.strftime("%Y-%m")).agg(**totals).sort("month")
    return pl.concat([months, rows.select(month=pl.lit("All"), **totals)])


def auc(scores: np.ndarray, positive: np.ndarray) -> float:
    """The chance that a positive outscores a negative, ties counting half."""
    negatives = np.sort(scores[~positive])
    below = sum(np.searchsorted(negatives, scores[positive], side) for side in ("left", "right"))
    return float(np.mean(below) / 2 / len(negatives))


def latest(values: np.ndarray) -> np.ndarray:
    """Each player's last known value in [players, days], or NaN."""
    last = values.shape[1] - 1 - np.isfinite(values)[:, ::-1].argmax(axis=1)
    return values[np.arange(len(values)), last]


def leaks(snapshot: Snapshot, labels: pl.DataFrame) -> list[str]:
    """The user's columns that alone predict a label almost perfectly.

    Derived features are built from the days before the cutoff, and cannot leak.
    """
    targets = {"churn": labels["churned"], "payment": labels["payment"].fill_null(0) > 0}
    found = []
    for number, name in enumerate(snapshot.features):
        if name in EVENT_FEATURES + PAYMENT_FEATURES:
            continue
        values = np.asarray(snapshot.portrait[:, :, number])
        last, known = latest(values), np.isfinite(values).sum(axis=1)
        views = [np.nan_to_num(last, nan=-np.inf), np.nansum(values, axis=1) / known.clip(1)]
        for target, column in targets.items():
            positive = column.to_numpy()
            if min(positive.sum(), (~positive).sum()) < ENOUGH_TO_JUDGE:
                continue
            best = 0.5 + max(abs(auc(view, positive) - 0.5) for view in views)
            if best >= LEAK_AUC:
                found.append(
                    f"The portrait column {name!r} alone predicts {target} almost perfectly (AUC "
                    f"{best:.3f}). If it holds today's value and not each day's, results are too "
                    "good to be true: leave it out of `portrait.columns`."
                )
    return found
