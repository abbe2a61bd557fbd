"""Totals by day and month, to compare with a studio's own dashboards and accounts."""

import polars as pl

from msdmt.data.days import day_range, within
from msdmt.data.logs import Logs


def daily_totals(logs: Logs) -> pl.DataFrame:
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


def active_players(logs: Logs) -> int:
    return int(logs.daily.select(pl.col("player").n_unique()).collect().item())


def revenue_by_month(logs: Logs) -> pl.DataFrame | None:
    """Payment totals by the month of the game day. Net amounts may be negative."""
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
