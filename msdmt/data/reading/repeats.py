"""Rows that count once: those that share a table's `id`, and stretches that are there twice."""

import numpy as np
import polars as pl

from msdmt.data.codes import codes_of
from msdmt.data.reading.tables import Reader
from msdmt.errors import InputError

REPEATS = "repeat another row and count once"
PART = "part"
"""A column that numbers the file that each row came from."""
_UNCOMPARED = ("row", "rest", PART)
_MOST_CLASHES = 0.01
_COPIED = 0.8
_MULTIPLES = (2, 3, 2)
"""Halving twice undoes four copies."""
_LONG_RUN, _NEGLIGIBLE = 30, 0.002
_ENOUGH_TIMES, _ENOUGH_ROWS = 3, 10


def with_part(reader: Reader, batch: pl.DataFrame) -> pl.DataFrame:
    number = len(reader.parts) - 1
    return batch.with_columns(pl.lit(number, pl.UInt8 if number < 256 else pl.UInt32).alias(PART))


def without_resent(reader: Reader, rows: pl.DataFrame, scope: list[str]) -> pl.DataFrame:
    """Rows with one id that differ only in time count once, at the earliest.

    An id need only be unique among rows that agree in the columns of `scope`.
    """
    if "id" not in rows.columns or not len(suspects := _sharing_an_id(rows, scope)):
        return rows
    content = pl.struct(pl.exclude("time", "end", *_UNCOMPARED))
    suspects = suspects.sort([name for name in ("time", "row") if name in suspects.columns])
    first = suspects.select(content.is_first_distinct()).to_series()
    clashes = suspects.filter(first).filter(pl.struct("id", *scope).is_duplicated())
    # Among millions of events a few ids collide, and nothing is lost by keeping both rows.
    if len(clashes) > (_MOST_CLASHES * len(rows) if reader.key == "events" else 0):
        raise InputError(
            f"{reader.table.path}: column {reader.table.id!r} holds {clashes['id'].min()!r} on "
            f"rows that differ in more than their time. Set `{reader.key}.id` to a column that "
            "names one row, or remove it if these are different rows, like the lines of an order."
        )
    reader.count(REPEATS, (~first).sum())
    return _without(rows, suspects.filter(~first)["row"])


def _sharing_an_id(rows: pl.DataFrame, scope: list[str]) -> pl.DataFrame:
    """Sorted hashes find the few ids that may occur twice, so that only those are compared."""
    hashes = rows.select(pl.col("id", *scope).to_physical()).hash_rows()
    ordered = np.sort(hashes.filter(rows["id"].is_not_null()).to_numpy())
    twice = pl.Series(ordered[1:][ordered[1:] == ordered[:-1]])
    if not len(twice):
        return rows.clear()
    return rows.with_row_index("row").filter(
        hashes.is_in(twice.implode()), rows["id"].is_not_null()
    )


def without_overlaps(reader: Reader, rows: pl.DataFrame, tied: pl.Series) -> pl.DataFrame:
    """Where one file copies another over a stretch of time, the copy is left out.

    Rows that are equal by chance are kept, as most of their neighbours have no match. `tied` is
    the places of the rows that share their player and time with another, in order of those.
    """
    candidates = rows.gather(tied).with_columns(row=tied)
    time, part = (codes_of(candidates[name]) for name in ("time", PART))
    if not np.any((time[1:] == time[:-1]) & (part[1:] != part[:-1])):
        return rows
    key = candidates.select(pl.exclude(_UNCOMPARED).to_physical()).hash_rows()
    held = candidates.group_by(PART, key=key).agg(pl.first("time"), "row", copies=pl.len())
    before = pl.col(PART, "copies", "key").shift().name.prefix("other ")
    shared = (
        held.sort("key", PART).with_columns(before).filter(pl.col("key") == pl.col("other key"))
    )
    if shared.is_empty():
        return rows
    times = {part: own["time"].sort() for (part,), own in rows.select(PART, "time").group_by(PART)}
    repeats = []
    for pair, matches in shared.group_by(PART, f"other {PART}"):
        equal = matches.filter(pl.col("copies") == pl.col("other copies")).sort("time")
        if equal["time"].n_unique() < _ENOUGH_TIMES and len(equal) < _ENOUGH_ROWS:
            continue
        trim = len(equal) // 50  # a wrong clock must not stretch the overlap
        first, last = equal["time"][trim : trim + 1], equal["time"][len(equal) - 1 - trim :][:1]
        matched = equal.filter(pl.col("time").is_between(first, last))["copies"].sum()
        spans = (
            times[part].search_sorted(last, "right") - times[part].search_sorted(first, "left")
            for part in pair
        )
        if matched >= _COPIED * min(span.item() for span in spans):
            repeats.append(matches.select(pl.col("row").list.head("other copies").explode()))
    if not repeats:
        return rows
    places = pl.concat(repeats).to_series()
    reader.count("are in a stretch that another file also holds, and count once", len(places))
    return _without(rows, places)


def without_copies(reader: Reader, rows: pl.DataFrame) -> pl.DataFrame:
    """Where every row of a stretch of time is there twice, as when exports were joined, once.

    Equal rows must be next to each other.
    """
    columns = pl.all().to_physical()
    repeat = rows.select(pl.all_horizontal(columns.eq_missing(columns.shift()))).to_series()
    if repeat.sum() < max(_LONG_RUN, _NEGLIGIBLE * len(rows)) or "repeats" in reader.table.accept:
        return rows
    firsts = np.flatnonzero(~repeat.to_numpy())
    copies, time = np.diff(firsts, append=len(rows)), codes_of(rows["time"])[firsts]
    for times in _MULTIPLES:
        copied = _in_long_runs(time, copies // times * times == copies)
        if len(np.unique(codes_of(rows["player"])[firsts[copied]])) >= _LONG_RUN / 3:
            copies[copied] //= times
    why = "are in a stretch that is there more than once, and count once"
    reader.count(why, extra := len(rows) - copies.sum())
    return rows.gather(pl.Series(np.repeat(firsts, copies))) if extra else rows


def _in_long_runs(time: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """The places of marked rows that follow each other at length in time, with no other between."""
    places, limits = np.flatnonzero(marked), np.iinfo(time.dtype)
    own, others = np.sort(time[places]), np.r_[limits.min, time[~marked], limits.max]
    others.sort()
    after = np.unique(np.searchsorted(others, own[::_LONG_RUN]))  # any long run holds one of these
    starts, stops = others[after - 1], others[after]
    long = np.searchsorted(own, stops) - np.searchsorted(own, starts, "right") >= _LONG_RUN
    if not long.any():
        return places[:0]
    run = np.searchsorted(starts[long], time[places]) - 1
    return places[(run >= 0) & (time[places] < stops[long][run])]


def _without(rows: pl.DataFrame, places: pl.Series) -> pl.DataFrame:
    return rows.filter(pl.repeat(True, len(rows), eager=True).scatter(places.sort(), False))
