"""The account of reading: no row is left out or changed without a count."""

from collections.abc import Iterable, Mapping
from datetime import date

import polars as pl

from msdmt.data.read.tables import Reader
from msdmt.errors import InputError

# With fewer, a table's players may simply have paid without playing.
_ENOUGH_TO_JUDGE = 3


def reader_notes(readers: Iterable[Reader]) -> list[str]:
    return [
        f"{reader.key}: {count:,} of {reader.rows:,} rows {what}."
        for reader in readers
        for what, count in reader.tally.items()
        if count
    ]


def count_outside(reader: Reader, rows: Mapping[date, int], start: date, stop: date) -> None:
    early, late = [day for day in rows if day < start], [day for day in rows if day > stop]
    if early:
        when = f"before the log starts on {start} (as early as {min(early)})"
        reader.count(f"are dated {when} and are left out", sum(rows[day] for day in early))
    reader.count(f"are on {stop}, the first day not read, and are left out", rows.get(stop, 0))
    if late:
        when = f"after {stop} (as late as {max(late)})"
        reader.count(f"are dated {when} and are left out", sum(rows[day] for day in late))


def match_players(key: str, players: pl.Series, known: pl.Series, refuse: bool = True) -> list[str]:
    """Count a table's players who have no events, and refuse a table that matches nobody."""
    players = players.unique()
    strangers = players.filter(~players.is_in(known.implode()))
    if not len(strangers):
        return [] if len(players) else [f"{key}: no row is left. Check its files and `where`."]
    if len(strangers) < len(players):
        return [f"{key}: {len(strangers):,} of {len(players):,} players have no events."]
    message = (
        f"{key}: matches nobody. None of its {len(players):,} players has an event: its ids look "
        f"like {players.min()!r}, and those of `events` like {known.min()!r}. Name the column "
        "with the same ids, spelled the same way."
    )
    if refuse and len(players) >= _ENOUGH_TO_JUDGE:
        raise InputError(message)
    return [message]
