"""Running every check that game.yaml does not turn off."""

from datetime import date

import polars as pl

from msdmt.data.audit import amounts, ids, repeats
from msdmt.data.audit.findings import Findings
from msdmt.data.audit.gaps import closes_weekly, find_gaps
from msdmt.data.audit.leaks import find_leaks
from msdmt.data.audit.summary import summarise_days
from msdmt.data.game import Check
from msdmt.data.logs import Logs
from msdmt.data.reading.payments import Orders


def audit(logs: Logs, known: pl.Series, orders: Orders | None, last_day: date) -> Findings:
    """`known` is the players with events, in order. `last_day` is the export's own."""
    game, days = logs.game, summarise_days(logs)

    def checks(table: str, check: Check) -> bool:
        return check not in game.tables[table].accept

    if checks("events", "ids"):
        ids.refuse_shared_id(logs)
        ids.refuse_respelled_ids(known)
        ids.refuse_replaced_ids(days)
    if checks("events", "repeats") and not (game.events.id or game.events.count):
        repeats.refuse_repeated_events(days)
    findings = Findings(gaps=find_gaps(logs, days), closes_weekly=closes_weekly(days))
    findings.notes += [
        f"{gap}. Cutoffs that depend on those days are not used." for gap in findings.gaps
    ]

    if game.payments and orders:
        payments = orders.rows.filter(pl.col("day") < logs.until)
        if checks("payments", "ids"):
            ids.refuse_unmatched_payments(logs, payments, known)
        if checks("payments", "currencies"):
            amounts.refuse_unnamed_currencies(game.payments, orders.codes)
        if checks("payments", "amounts"):
            amounts.refuse_mixed_units(payments)
            amounts.name_outliers(payments, findings)
        if checks("payments", "repeats") and not game.payments.id:
            repeats.refuse_repeated_payments(payments)

    if logs.portrait is not None:
        if checks("portrait", "ids"):
            ids.refuse_unmatched_portraits(logs, logs.portrait, known)
        if checks("portrait", "leaks") and logs.portrait_features:
            # A column written on the export's last day shows best against all that it could know.
            whole = logs.contents.model_copy(update={"until": max(logs.until, last_day)})
            find_leaks(Logs(logs.folder, whole), logs.portrait, findings)
    return findings
