"""What is particular to the event table: names, order, and whether it is usable at all."""

import numpy as np
import polars as pl

from msdmt.data.codes import codes_of, stable_order
from msdmt.data.days import INSTANT, game_days
from msdmt.data.game import Game
from msdmt.data.reading.tables import Reader
from msdmt.errors import InputError

ONLY_TYPE = "event"
UNNAMED = "(unnamed)"
MAX_COUNT = 1_000_000_000


def named(batch: pl.DataFrame, reader: Reader) -> pl.DataFrame:
    if "event" not in batch.columns:
        return batch.with_columns(event=pl.lit(ONLY_TYPE, pl.Categorical))
    reader.count(f"have no event name and are called {UNNAMED}", batch["event"].null_count())
    return batch.with_columns(pl.col("event").fill_null(UNNAMED))


def counted(batch: pl.DataFrame, reader: Reader) -> pl.DataFrame:
    if "count" not in batch.columns:
        return batch
    count = batch["count"]
    if len(bad := count.filter((count < 0) | (count > MAX_COUNT) | (count % 1 != 0))):
        raise InputError(
            f"{reader.path}: column {reader.roles['count']!r} holds {bad[0]:g}, but `events.count` "
            f"must be a whole number from 0 to {MAX_COUNT:,}."
        )
    reader.count("have a count of 0 and are left out", (count == 0).sum())
    return batch.filter(count > 0).cast({"count": pl.UInt32})


def ordered(game: Game, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The rows in order, with their game days, and the places of those that share an instant.

    The order is by player, time, sequence number, event name and then the other columns.
    """
    lead = ["player", "time", "event"]
    rows = rows.select(*lead, pl.exclude(lead)).rechunk()
    player, time = codes_of(rows["player"]), codes_of(rows["time"])
    order = stable_order(player)
    players, times = player[order], time[order]
    same = players[1:] == players[:-1]
    if np.any(same & (times[1:] < times[:-1])):
        by_time = np.argsort(time)
        order = by_time[stable_order(player[by_time])]
        times = time[order]
    # Only rows at the same instant need the slow comparison of every column.
    tied = np.pad(same & (times[1:] == times[:-1]), 1)
    places = np.flatnonzero(tied[1:] | tied[:-1]) if len(rows) else order
    keys = [pl.col(name) for name in rows.columns]
    if "id" in rows.columns:
        keys.insert(2, _sequence_number(rows["id"].dtype))
    ties = rows.gather(pl.Series(order[places])).select(pl.arg_sort_by(keys)).to_series().to_numpy()
    order[places] = order[places][ties]
    if np.any(order[1:] < order[:-1]):
        rows = rows.drop("time").gather(pl.Series(order))
        rows.insert_column(1, pl.Series("time", times).cast(INSTANT))
    return rows.insert_column(2, game_days(game, rows["time"])), pl.Series(places, dtype=pl.UInt32)


def _sequence_number(kind: pl.DataType) -> pl.Expr:
    """Of an id like 42 or evt-42. A random one, such as a UUID, says nothing of order."""
    if kind.is_integer():
        return pl.col("id")
    return pl.col("id").str.extract(r"^\D*(\d{1,30})$").cast(pl.Int128).alias("number")


def require_some(reader: Reader, kept: int) -> None:
    if not kept:
        why = "".join(f"; {count:,} {what}" for what, count in reader.tally.items() if count)
        raise InputError(
            f"{reader.table.path} gives no events (it has {reader.rows:,} rows{why}). "
            "Check the file, and the columns and `where` of `events`."
        )
