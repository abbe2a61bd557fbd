"""Days on which a table is missing or partial, told apart from holidays and quiet spells."""

from collections.abc import Iterator

import numpy as np

from msdmt.data.audit.findings import Gap
from msdmt.data.audit.regulars import Regulars
from msdmt.data.audit.shortfalls import SETTLED, Shortfall, shortfalls, weekly_pattern
from msdmt.data.audit.summary import Days, rows_per_day
from msdmt.data.logs import Logs

BUSY = 10
"""Where fewer players are expected on a day, their absence may be chance."""
_LEAST = {"players": 0.1, "events per player": 0.25, "payers": 0.3, "rows": 0.5}
"""The smallest share of each count whose loss is a gap."""
_LONGEST_HOLIDAY = 14
_TOO_SOON_TO_TELL = 3

Falls = Iterator[tuple[str, Shortfall]]
"""What is counted, and where it falls short."""


def closes_weekly(days: Days) -> bool:
    return not weekly_pattern(days.players, np.ones(len(days))).all()


def find_gaps(logs: Logs, days: Days) -> list[Gap]:
    found: list[Gap] = []
    for table, falls in (
        ("events", event_falls(days)),
        ("payments", _payment_falls(logs, days)),
        ("portrait", _portrait_falls(logs, days)),
    ):
        if table not in logs.game.tables or "gaps" in logs.game.tables[table].accept:
            continue
        for what, fall in falls:
            start, stop = days.day(fall.start), days.day(fall.stop)
            if not any(gap.table == table and gap.start <= start < gap.stop for gap in found):
                found.append(Gap(table=table, start=start, stop=stop, share=fall.share, what=what))
    return found


def event_falls(days: Days) -> Falls:
    shop, regulars = closes_weekly(days), Regulars(days)
    judged = np.zeros(len(days), bool)
    for fall in shortfalls(days.players, _LEAST["players"]):
        holiday = shop and fall.share > 0.7 and fall.days <= _LONGEST_HOLIDAY
        ordinary = holiday or _is_quiet_spell(fall, days) or _crowd_leaves(fall, days, regulars)
        judged[fall.start + 1 : fall.stop] = True
        if _stands_out(fall, days) and not ordinary:
            # The regulars of the days just before miss their returns too.
            judged[max(0, fall.start - 2) : fall.stop] = True
            yield "players", fall
    if not shop:
        yield from (("players", fall) for fall in regulars.vanishings() if not judged[fall.start])
    # A geometric mean, which no bot can move.
    typical = np.exp(days.log_events / days.players.clip(1))
    for fall in shortfalls(days.players * typical, _LEAST["events per player"], days.players):
        # Players differ so much in this that it takes many to show a fall.
        if _stands_out(fall, days) and days.players[fall.span].sum() * fall.share**2 >= 2 * BUSY:
            yield "events per player", fall


def _payment_falls(logs: Logs, days: Days) -> Falls:
    if logs.payments is None or not (table := logs.game.payments):
        return
    payers = rows_per_day(logs, logs.payments.lazy().select("player", "day").unique())
    start, stop = ((day - logs.first_day).days for day in logs.contents.payment_span)
    for fall in shortfalls(payers, _LEAST["payers"], days.players):
        # Where the export starts and ends has been judged already, or declared.
        judged = fall.stop <= start or (fall.stop >= stop and (stop < len(days) or table.until))
        # A crowd of new players lowers the share who pay, but not their number.
        before = payers[max(0, fall.start - 14) : fall.start]
        fewer = not len(before) or payers[fall.span].mean() <= (1 - fall.share / 2) * before.mean()
        if fewer and not judged:
            yield "payers", fall
    if 0 <= stop < len(days):
        yield "rows", Shortfall(stop, len(days), expected=1, missing=1)


def _portrait_falls(logs: Logs, days: Days) -> Falls:
    if logs.portrait is not None and logs.game.portrait and logs.game.portrait.day:
        rows = rows_per_day(logs, logs.portrait)
        falls = shortfalls(rows, _LEAST["rows"], days.players)
        yield from (("rows", fall) for fall in falls if fall.start)


def _stands_out(fall: Shortfall, days: Days) -> bool:
    """Any game has an odd day. One counts if most of it is lost, or if nothing follows it."""
    busy = fall.expected >= BUSY * fall.days
    return busy and (fall.days > 1 or fall.share > 0.7 or fall.stop == len(days))


def _is_quiet_spell(fall: Shortfall, days: Days) -> bool:
    """In a holiday everybody plays less often. In an outage, those still logged play as usual."""
    ongoing = fall.stop == len(days)
    if fall.share > (0.5 if ongoing else 0.8) or fall.days <= (_TOO_SOON_TO_TELL if ongoing else 1):
        return False
    before, during = slice(max(1, fall.start - 14), fall.start), slice(fall.start + 1, fall.stop)

    def per_player(counts: np.ndarray, span: slice) -> np.ndarray:
        return counts[span].sum(axis=0) / max(1, days.players[span].sum())

    usual_hours, hours = (per_player(days.arrivals, span) for span in (before, during))
    busy = usual_hours * days.players[during].sum() >= 2 * BUSY
    if np.any(busy & (hours < usual_hours / 5)):  # no holiday empties some hours alone
        return False
    usual, returning = (per_player(days.returned, span) for span in (before, during))
    return bool(returning < (1 - fall.share / 2) * usual)


def _crowd_leaves(fall: Shortfall, days: Days, regulars: Regulars) -> bool:
    """When an event ends, the count is back where it was, and the regulars are still there."""
    earlier = days.players[max(0, fall.start - SETTLED) : fall.start]
    if not len(earlier) or days.players[fall.span].mean() < 0.9 * np.quantile(earlier, 0.25):
        return False
    first_days = range(fall.start - 1, min(fall.start + 2, fall.stop))
    return all(regulars.missing(day)[0] < fall.share / 4 for day in first_days)
