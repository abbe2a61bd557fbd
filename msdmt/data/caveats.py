"""What must be said beside results at a cutoff: gaps in the logs, and what was capped."""

from datetime import date, timedelta

import polars as pl

from msdmt.data.audit.gaps import BUSY
from msdmt.data.cutoffs import coverage, held_back, players_per_day
from msdmt.data.daily import active
from msdmt.data.days import before, day_range
from msdmt.data.graphs import ties_at
from msdmt.data.logs import Logs
from msdmt.data.sequences import cap_warnings


def warnings_at(logs: Logs, cutoff: date) -> list[str]:
    """What a reader of results at this cutoff must know."""
    windows, found = logs.game.windows, list(logs.findings.warnings)
    start, stop = cutoff - timedelta(windows.observe), cutoff + timedelta(windows.label)
    if start < logs.first_day:
        found.append(
            f"The observation window starts on {start}, before the logs do on {logs.first_day}: "
            "its first days look idle."
        )
    if reason := held_back(logs, cutoff):
        found.append(reason)
    players = players_per_day(logs)
    for window, days, effect in (
        ("observation", day_range(start, cutoff), "players look less active than they were"),
        ("label", day_range(cutoff, stop), "it looks like churn"),
    ):
        missing = [day for day in days if players.get(day) == 0]
        if missing and not logs.findings.closes_weekly:
            found.append(
                f"No events on {list_days(missing)}, in the {window} window. "
                f"If that is an outage or a gap in the export, {effect}."
            )
    found += _payment_warnings(logs, [day for day in day_range(start, stop) if players.get(day)])
    cohort = active(logs.daily, before(cutoff, windows.cohort))
    found += _portrait_warnings(logs, cutoff, cohort) + cap_warnings(logs, cutoff, cohort)
    for name in logs.game.relations:
        found += ties_at(logs, name, cutoff, cohort).warnings
    return found


def _payment_warnings(logs: Logs, played: list[date]) -> list[str]:
    if logs.payments is None:
        return []
    start, stop = logs.contents.payment_span
    if stop < logs.until or any(day < start for day in played):
        return [f"{coverage(logs)} Other days look free of purchases."]
    rows = logs.payments.filter(pl.col("day").is_in(played))
    payers = dict(rows.group_by("day").agg(pl.col("player").n_unique()).iter_rows())
    # Where payments come in bursts, as with monthly billing, a window with none is ordinary.
    if logs.payments.filter(pl.col("day") >= logs.first_day).is_empty():
        return ["The payments table has no row in the observation or label window."]
    missing = [day for day in played if day not in payers]
    if missing and sum(payers.values()) >= BUSY * len(played):
        return [f"No payments on {list_days(missing)}, though people played. Is a file missing?"]
    return []


def _portrait_warnings(logs: Logs, cutoff: date, cohort: pl.Series) -> list[str]:
    if logs.portrait is None:
        return []
    rows = logs.portrait.filter(pl.col("player").is_in(cohort.implode()))
    if logs.game.portrait and logs.game.portrait.fixed:
        matched = rows.select(pl.len()).collect().item()
        return [] if matched else ["The portrait table matches nobody in the cohort."]
    window = before(cutoff, logs.game.windows.observe)
    have, need = (
        set(table.filter(window).select("day").unique().collect()["day"])
        for table in (rows, logs.daily.filter(pl.col("player").is_in(cohort.implode())))
    )
    if not need - have:
        return []
    return [f"The portrait table has no row for the cohort on {list_days(sorted(need - have))}."]


def list_days(days: list[date]) -> str:
    more = f" and {len(days) - 5} more days" if len(days) > 5 else ""
    return ", ".join(map(str, days[:5])) + more
