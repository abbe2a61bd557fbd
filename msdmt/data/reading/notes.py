"""The account of reading: no row is left out or changed without a count."""

from collections.abc import Iterable, Mapping
from datetime import date

from msdmt.data.reading.tables import Reader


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
