"""Which cutoffs the logs can bear, and what must be said beside results at one."""

from datetime import date, timedelta

import polars as pl

from msdmt.data.daily import active
from msdmt.data.days import before, day_range
from msdmt.data.graphs import ties_at
from msdmt.data.logs import Logs
from msdmt.data.sequences import cap_warnings
from msdmt.errors import InputError

THIN_DAY = 0.2
"""A day with less than this share of the usual players looks like an outage."""
BUSY = 10
"""Where fewer players are expected on a day, their absence may be chance."""


def players_per_day(logs: Logs) -> dict[date, int]:
    """How many players have an event, on every day of the log."""
    played = logs.daily.filter(pl.col("events") > 0).group_by("day").len().collect()
    return dict.fromkeys(day_range(logs.first_day, logs.until), 0) | dict(played.iter_rows())


def _with_cohort(logs: Logs, start: date, last: date) -> list[date]:
    """The cutoffs from `start` to `last` at which somebody was recently active."""
    days = logs.daily.select("day").unique().collect()["day"]
    reach = range(1, logs.game.windows.cohort + 1)
    cutoffs = {day + timedelta(step) for day in days for step in reach}
    return sorted(cutoff for cutoff in cutoffs if start <= cutoff <= last)


def labelled_cutoffs(logs: Logs) -> list[date]:
    """Every day with a cohort and a whole label window, however little history precedes it."""
    start, stop = logs.contents.payment_span
    return _with_cohort(logs, start, stop - timedelta(logs.game.windows.label))


def usable_cutoffs(logs: Logs) -> list[date]:
    """Every day with a cohort, a whole observation window and a whole label window."""
    earliest = logs.first_day + timedelta(logs.game.windows.observe)
    return [cutoff for cutoff in labelled_cutoffs(logs) if cutoff >= earliest]


def labelled_cutoff(logs: Logs, asked: date | None = None) -> date:
    """`asked` if it has a cohort and labels; by default, the latest cutoff that does."""
    if asked:
        require_labels(logs, asked)
        return scoring_cutoff(logs, asked)
    if cutoffs := labelled_cutoffs(logs):
        return cutoffs[-1]
    raise InputError(f"No cutoff has a whole label window. {_coverage(logs)} {_remedy(logs)}")


def scoring_cutoff(logs: Logs, asked: date | None = None) -> date:
    """`asked` if it has a cohort; by default, `until`."""
    cutoff = asked or logs.until
    if not logs.first_day < cutoff <= logs.until:
        raise InputError(
            f"The cutoff {cutoff} is outside the logs. "
            f"Choose one from {logs.first_day + timedelta(1)} to {logs.until}."
        )
    if not _with_cohort(logs, cutoff, cutoff):
        raise InputError(
            f"Nobody was active in the {logs.game.windows.cohort} days before {cutoff}. "
            "Choose another cutoff, or widen `windows.cohort`."
        )
    return cutoff


def require_labels(logs: Logs, cutoff: date) -> None:
    start, stop = logs.contents.payment_span
    days = logs.game.windows.label
    if cutoff > logs.first_day and not (start <= cutoff and (stop - cutoff).days >= days):
        raise InputError(
            f"The {days}-day label window from {cutoff} is not complete, so players would wrongly "
            f"count as churned or not paying. {_coverage(logs)} {_remedy(logs)}"
        )


def _coverage(logs: Logs) -> str:
    start, stop = logs.contents.payment_span
    events = f"The whole days of the logs are {logs.first_day} to {logs.until - timedelta(1)}"
    if start <= logs.first_day and stop >= logs.until:
        return f"{events}."
    return (
        f"{events}, but the payments cover only from {start} until {stop} (if they are complete, "
        "set `payments.since` and `payments.until`)."
    )


def _remedy(logs: Logs) -> str:
    if cutoffs := labelled_cutoffs(logs):
        return f"The last usable cutoff is {cutoffs[-1]}."
    return "Export more days, or shorten `windows.label`."


def warnings_at(logs: Logs, cutoff: date) -> list[str]:
    """What a reader of results at this cutoff must know."""
    windows, found = logs.game.windows, []
    start, stop = cutoff - timedelta(windows.observe), cutoff + timedelta(windows.label)
    if start < logs.first_day:
        found.append(
            f"The observation window starts on {start}, before the logs do on {logs.first_day}: "
            "its first days look idle."
        )
    players = players_per_day(logs)
    usual = pl.Series([count for day, count in players.items() if start <= day < stop and count])
    floor = THIN_DAY * float(usual.median()) if len(usual) else 0  # type: ignore[arg-type]
    for window, days, effect in (
        ("observation", day_range(start, cutoff), "players look less active than they were"),
        ("label", day_range(cutoff, stop), "it looks like churn"),
    ):
        missing = [day for day in days if players.get(day) == 0]
        thin = [day for day in days if 0 < players.get(day, 0) < floor and floor >= BUSY]
        for which, what in ((missing, "No events"), (thin, "Very few players")):
            if which:
                found.append(
                    f"{what} on {list_days(which)}, in the {window} window. "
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
        return [f"{_coverage(logs)} Other days look free of purchases."]
    rows = logs.payments.filter(pl.col("day").is_in(played))
    payers = dict(rows.group_by("day").agg(pl.col("player").n_unique()).iter_rows())
    if not payers:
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
