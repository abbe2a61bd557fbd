"""Which cutoffs the logs can bear."""

from datetime import date, timedelta

from msdmt.data.logs import Logs
from msdmt.errors import InputError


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
    raise InputError(f"No cutoff has a whole label window. {coverage(logs)} {_remedy(logs)}")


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
            f"count as churned or not paying. {coverage(logs)} {_remedy(logs)}"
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
