"""What is particular to the event table: names, order, and whether it is usable at all."""

from datetime import date

import numpy as np
import polars as pl

from msdmt.data.codes import codes_of, stable_order
from msdmt.data.days import INSTANT, game_days
from msdmt.data.game import Game
from msdmt.data.read.tables import Reader
from msdmt.errors import InputError

ONLY_TYPE = "event"
UNNAMED = "(unnamed)"


def named(batch: pl.DataFrame, reader: Reader) -> pl.DataFrame:
    if "event" not in batch.columns:
        return batch.with_columns(event=pl.lit(ONLY_TYPE, pl.Categorical))
    reader.count(f"have no event name and are called {UNNAMED}", batch["event"].null_count())
    return batch.with_columns(pl.col("event").fill_null(UNNAMED))


def ordered(game: Game, rows: pl.DataFrame) -> pl.DataFrame:
    """By player, time, event name and then the other columns, with each row's game day."""
    lead = ["player", "time", "event"]
    keys = [*lead, *(name for name in rows.columns if name not in lead)]
    rows = rows.select(keys).rechunk()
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
    ties = rows.gather(pl.Series(order[places])).select(pl.arg_sort_by(keys)).to_series().to_numpy()
    order[places] = order[places][ties]
    if np.any(order[1:] < order[:-1]):
        rows = rows.drop("time").gather(pl.Series(order))
        rows.insert_column(1, pl.Series("time", times).cast(INSTANT))
    return rows.insert_column(2, game_days(game, rows["time"]))


def require_some(reader: Reader, kept: int) -> None:
    if not kept:
        why = "".join(f"; {count:,} {what}" for what, count in reader.tally.items() if count)
        raise InputError(
            f"{reader.table.path} gives no events (it has {reader.rows:,} rows{why}). "
            "Check the file, and the columns and `where` of `events`."
        )


def require_dates(reader: Reader, last: date) -> None:
    if last.year < 1973 and not reader.table.time_format:
        raise InputError(
            f"{reader.table.path}: column {reader.roles['time']!r} holds no time later than "
            f"{last}. If it counts seconds, set `time_format: epoch_s`; if it holds a "
            "spreadsheet's day numbers, `time_format: excel`."
        )
