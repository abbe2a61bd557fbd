"""An edge list or a membership table, by game day and without self-loops."""

import polars as pl

from msdmt.data.codes import distinct
from msdmt.data.days import INSTANT, game_days
from msdmt.data.game import Game
from msdmt.data.read.repeats import read_whole
from msdmt.data.read.tables import Reader


def read_relation(game: Game, reader: Reader) -> pl.DataFrame:
    kinds = {"time": INSTANT, "weight": pl.Float64()}
    schema = {role: kinds.get(role, pl.Categorical()) for role in reader.roles}
    rows = read_whole(reader, pl.DataFrame(schema=schema))
    if "time" in rows.columns:
        rows = rows.with_columns(game_days(game, rows["time"]))
    rows = rows.drop("time", "id", strict=False)
    if "source" not in rows.columns:
        return rows
    loops = rows["source"] == rows["target"]
    reader.count("tie a player to themselves and are left out", loops.sum())
    return rows.filter(~loops)


def players_in(relation: pl.DataFrame) -> pl.Series:
    ends = relation.select(pl.col("^(source|target|player)$"))
    return pl.concat(map(distinct, ends)).cast(pl.String)
