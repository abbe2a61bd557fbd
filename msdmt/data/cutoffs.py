"""Which cutoffs the logs can bear."""

from datetime import date, timedelta

import polars as pl

from msdmt.data.audit.findings import Gap, if_real
from msdmt.data.days import day_range
from msdmt.data.logs import Logs
from msdmt.errors import InputError

TOLERANCE = {
    "events": {"observe": 0.25, "cohort": 0.125, "label": 0.05},
    "payments": {"observe": 0.25, "label": 0.1},
    "portrait": {"observe": 0.5},
}
"""The share of each table that may be missing from each of a cutoff's windows."""


def gap_at(logs: Logs, cutoff: date, labelled: bool) -> Gap | None:
    """The gap that makes features at this cutoff wrong or, if `labelled`, features or labels."""
    for table, windows in TOLERANCE.items():
        if not (gaps := [gap for gap in logs.findings.gaps if gap.table == table]):
            continue
        for window, most in windows.items():
            days = getattr(logs.game.windows, window)
            start = cutoff if window == "label" else cutoff - timedelta(days)
            lost = [gap.lost(start, days) for gap in gaps]
            if sum(lost) > most and (labelled or window != "label"):
                return gaps[lost.index(max(lost))]
        for gap in gaps:
            if table == "events" and gap.start < cutoff <= gap.stop:  # recency matters most
                return gap
    return None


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


def _with_labels(logs: Logs) -> list[date]:
    start, stop = logs.contents.payment_span
    return _with_cohort(logs, start, stop - timedelta(logs.game.windows.label))


def labelled_cutoffs(logs: Logs) -> list[date]:
    """Every day with a cohort, a whole label window and no gap, however short its history."""
    # A model that learned from days after the last whole one could not score it.
    last = _last_whole_day(logs) - timedelta(logs.game.windows.label)
    days = (day for day in _with_labels(logs) if day <= last)
    return [day for day in days if not gap_at(logs, day, labelled=True)]


def usable_cutoffs(logs: Logs, observed: int | None = None) -> list[date]:
    """The labelled cutoffs to learn from: those with `observed` days of history, by default a
    whole observation window, whose label window was not mostly a closure."""
    windows, players = logs.game.windows, players_per_day(logs)
    earliest = logs.first_day + timedelta(observed or windows.observe)
    open_days = {
        day: sum(bool(players.get(day + timedelta(n))) for n in range(windows.label))
        for day in labelled_cutoffs(logs)
        if day >= earliest
    }
    fullest = max(open_days.values(), default=0)
    return [day for day, count in open_days.items() if 2 * count >= fullest]


def labelled_cutoff(logs: Logs, asked: date | None = None) -> date:
    """`asked` if it has a cohort and labels; by default, the latest cutoff that does."""
    if asked:
        require_labels(logs, asked)
        return scoring_cutoff(logs, asked)
    if cutoffs := labelled_cutoffs(logs):
        return cutoffs[-1]
    for cutoff in _with_labels(logs)[-1:]:
        _refuse_gap(logs, cutoff, labelled=True)
    raise InputError(f"No cutoff has a whole label window. {coverage(logs)} {_remedy(logs)}")


def scoring_cutoff(logs: Logs, asked: date | None = None) -> date:
    """`asked` if it has a cohort and no gap; by default, the latest day that has no gap."""
    cutoff = asked or _last_whole_day(logs)
    if not logs.first_day < cutoff <= logs.until:
        raise InputError(
            f"The cutoff {cutoff} is outside the logs. "
            f"Choose one from {logs.first_day + timedelta(1)} to {logs.until}."
        )
    _refuse_gap(logs, cutoff, labelled=False)
    if not _with_cohort(logs, cutoff, cutoff):
        raise InputError(
            f"Nobody was active in the {logs.game.windows.cohort} days before {cutoff}. "
            "Choose another cutoff, or widen `windows.cohort`."
        )
    return cutoff


def _last_whole_day(logs: Logs) -> date:
    days = reversed(day_range(logs.first_day + timedelta(1), logs.until + timedelta(1)))
    return next((day for day in days if not gap_at(logs, day, labelled=False)), logs.until)


def held_back(logs: Logs, cutoff: date) -> str | None:
    """Why this is the latest cutoff to score or to test at, if a gap is why."""
    if not logs.findings.gaps:
        return None
    later, whole = cutoff + timedelta(1), _last_whole_day(logs)
    gap, at_the_end = None, gap_at(logs, whole + timedelta(1), labelled=False)
    if cutoff == whole < logs.until:
        gap = at_the_end
    elif labelled_cutoffs(logs)[-1:] == [cutoff] != _with_labels(logs)[-1:]:
        gap = gap_at(logs, later, labelled=True) or at_the_end
    if gap is None:
        return None
    remedy = f"Export those days again. {if_real(gap.table, 'gaps')}"
    return f"Cutoffs after {cutoff} are not used, since {gap}. {remedy}"


def require_labels(logs: Logs, cutoff: date) -> None:
    start, stop = logs.contents.payment_span
    days = logs.game.windows.label
    if cutoff > logs.first_day and not (start <= cutoff and (stop - cutoff).days >= days):
        raise InputError(
            f"The {days}-day label window from {cutoff} is not complete, so players would wrongly "
            f"count as churned or not paying. {coverage(logs)} {_remedy(logs)}"
        )
    _refuse_gap(logs, cutoff, labelled=True)


def _refuse_gap(logs: Logs, cutoff: date, labelled: bool) -> None:
    if gap := gap_at(logs, cutoff, labelled):
        raise InputError(
            f"Results at the cutoff {cutoff} would be wrong, since {gap}. Export those days "
            f"again, or choose a cutoff clear of them. {if_real(gap.table, 'gaps')}"
        )


def coverage(logs: Logs) -> str:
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
