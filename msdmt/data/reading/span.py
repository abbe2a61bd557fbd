"""Which days a log really covers, whatever dates a few wrong clocks gave their events."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import accumulate, pairwise
from math import log10
from statistics import median_low

from msdmt.data.game import Game, Payments
from msdmt.errors import InputError

TRICKLE = 0.01
_FAST_CLOCKS = 0.1
_MOST_DAYS_AHEAD = 32
_DAY = timedelta(1)


def log_span(game: Game, players: Mapping[date, int], until: date | None) -> tuple[date, date, str]:
    """The first day, the day after the last whole one, and a note if `until` had to give way.

    `players` is the number with an event on each day.
    """
    asked, note = until or game.until, ""
    first, last = ends(players)
    if asked and (earlier := {day: count for day, count in players.items() if day < asked}):
        first = ends(earlier)[0]  # what is not read has no say
    first = game.since or first
    stop = _before_fast_clocks(players, last) - timedelta(game.lag_days)
    if asked:
        seen = {day: count for day, count in players.items() if first <= day <= last}
        if _falls_silent(seen, asked - _DAY, surprise=9):
            note = f"`until` is {asked}, but the events end on {last}, so {stop} is used."
        else:
            stop = asked
    if stop <= first:
        raise InputError(
            f"The events start on {first} and hold no whole game day before {stop}. Export more "
            f"days or, if the last day is whole, set `until` to {last + _DAY}."
        )
    return first, stop, note


def ends(players: Mapping[date, int]) -> tuple[date, date]:
    """The first and last day with more than a trickle of players."""
    days = sorted(players)
    totals = list(accumulate(players[day] for day in days))
    middle = next(n for n, total in enumerate(totals) if 2 * total >= totals[-1])
    return _edge(days[middle::-1], players), _edge(days[middle:], players)


def _edge(days: Sequence[date], players: Mapping[date, int]) -> date:
    """Walk outwards over `days`, to the last that more than a trickle of players lead up to."""
    kept, waiting = [days[0]], 0
    level = players[days[0]]
    for day in days[1:]:
        waiting += players[day]
        if waiting >= TRICKLE * level * abs((day - kept[-1]).days):
            kept.append(day)
            waiting, level = 0, median_low(players[each] for each in kept[-7:])
    # A trickle straight after a full day is an export that ended just past the day's start.
    after = kept[-1] + _DAY
    ends_there = after in days and players[kept[-1]] >= 0.8 * level
    return after if ends_there and days[-1] > days[0] else kept[-1]


def _before_fast_clocks(players: Mapping[date, int], last: date) -> date:
    """The last real day, where devices whose clocks run days ahead trail on after it."""
    for ahead in range(2, _MOST_DAYS_AHEAD):
        end = last - timedelta(ahead)
        usual = median_low(players.get(end - timedelta(n), 0) for n in range(1, 8))
        trail = max(players.get(end + timedelta(n + 1), 0) for n in range(ahead))
        if trail > _FAST_CLOCKS * max(players.values()):
            break
        if trail <= _FAST_CLOCKS * usual < players.get(end, 0):
            return end
    return last


def _falls_silent(counts: Mapping[date, int], edge: date, surprise: float) -> bool:
    """Whether the days out to `edge` are empty for longer than ever before, and not by chance.

    The chance is that of every row missing those days, were rows spread evenly.
    """
    days = sorted(counts)
    if not days:
        return False
    silence = max((edge - days[-1]).days, (days[0] - edge).days)
    if silence <= max(((b - a).days - 1 for a, b in pairwise(days)), default=0):
        return False
    covered = (days[-1] - days[0]).days + 1
    return sum(counts.values()) * log10(1 + silence / covered) > surprise


def payment_span(
    table: Payments, payers: Mapping[date, int], first: date, until: date
) -> tuple[date, date]:
    """The part of the log that the payments export covers."""
    start, stop = first, until
    inside = {day: count for day, count in payers.items() if first <= day < until}
    if inside and min(payers) >= first and _falls_silent(inside, first, surprise=6):
        start = min(inside)
    # A payment on the days just past the log's end shows that the export ran that far.
    if not any(until + timedelta(step) in payers for step in range(7)):
        earlier = inside or {day: count for day, count in payers.items() if day < until}
        if _falls_silent(earlier, until - _DAY, surprise=3):
            stop = max(earlier)
    return table.since or start, min(table.until or stop, until)
