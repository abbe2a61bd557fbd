"""Days on which a table is missing or partial, told apart from holidays and quiet spells."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np
import polars as pl

from msdmt.data.audit.findings import Gap
from msdmt.data.audit.shortfalls import Shortfall, shortfalls, weekly_pattern
from msdmt.data.logs import Logs

BUSY = 10
"""Where fewer players are expected on a day, their absence may be chance."""
_LEAST = {"players": 0.1, "events per player": 0.35, "payers": 0.3, "rows": 0.5}
"""The smallest share of each count whose loss is a gap."""
_LONGEST_HOLIDAY = 14
_TOO_SOON_TO_TELL = 3


def closes_weekly(days: pl.DataFrame) -> bool:
    return not weekly_pattern(days["players"].to_numpy(), np.ones(len(days))).all()


def find_gaps(logs: Logs, days: pl.DataFrame) -> list[Gap]:
    found: list[Gap] = []
    for table, what, fall in _falls(logs, days):
        start, stop = (logs.first_day + timedelta(n) for n in (fall.start, fall.stop))
        told = any(gap.table == table and gap.start <= start < gap.stop for gap in found)
        if "gaps" not in logs.game.tables[table].accept and not told:
            found.append(Gap(table=table, start=start, stop=stop, share=fall.share, what=what))
    return found


def _falls(logs: Logs, days: pl.DataFrame) -> Iterator[tuple[str, str, Shortfall]]:
    players, shop = days["players"].to_numpy(), closes_weekly(days)

    def falls(what: str, counts: np.ndarray) -> Iterator[Shortfall]:
        return shortfalls(counts, _LEAST[what], None if what == "players" else players)

    for fall in falls("players", players):
        holiday = shop and fall.share > 0.7 and fall.stop - fall.start <= _LONGEST_HOLIDAY
        if _stands_out(fall, days) and not holiday and not _is_quiet_spell(fall, days):
            yield "events", "players", fall
    # A geometric mean, which no bot can move.
    typical = np.exp(days["log_events"].to_numpy() / players.clip(1))
    for fall in falls("events per player", players * typical):
        if _stands_out(fall, days) and players[fall.start] >= BUSY:
            yield "events", "events per player", fall

    if (payments := logs.game.payments) and "payers" in days:
        stop = (logs.contents.payment_span[1] - logs.first_day).days
        for fall in falls("payers", days["payers"].to_numpy()):
            # Where the export ends has been judged already, or declared.
            judged = fall.stop >= stop and (stop < len(days) or payments.until)
            if not judged:
                yield "payments", "payers", fall
        if 0 <= stop < len(days):
            yield "payments", "rows", Shortfall(stop, len(days), expected=1, missing=1)
    if "portraits" in days:
        yield from (
            ("portrait", "rows", fall) for fall in falls("rows", days["portraits"].to_numpy())
        )


def _stands_out(fall: Shortfall, days: pl.DataFrame) -> bool:
    """Any game has an odd day. One counts if most of it is lost, or if nothing follows it."""
    length = fall.stop - fall.start
    busy = fall.expected >= BUSY * length
    return busy and (length > 1 or fall.share > 0.7 or fall.stop == len(days))


def _is_quiet_spell(fall: Shortfall, days: pl.DataFrame) -> bool:
    """In a holiday everybody plays less often. In an outage, those still logged play as usual."""
    ongoing = fall.stop == len(days)
    if fall.share > (0.5 if ongoing else 0.8):
        return False
    if ongoing and fall.stop - fall.start <= _TOO_SOON_TO_TELL:
        return False

    def returning(first: int, last: int) -> float:
        returned, players = days[first:last].select("returned", "players").sum().row(0)
        return returned / max(1, players)

    usual = returning(max(1, fall.start - 14), fall.start)
    during = returning(fall.start + 1, fall.stop)
    return fall.stop - fall.start > 1 and during < (1 - fall.share / 2) * usual
