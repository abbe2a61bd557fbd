"""An edge list or a membership table, by game day and without self-loops."""

import polars as pl

from msdmt.data.days import INSTANT, game_days
from msdmt.data.game import Game
from msdmt.data.reading.players import AliasMap, KnownPlayers
from msdmt.data.reading.repeats import without_resent
from msdmt.data.reading.tables import Reader


def read_relation(
    game: Game, reader: Reader, aliases: AliasMap, known: KnownPlayers
) -> pl.DataFrame:
    kinds = {"time": INSTANT, "left": INSTANT, "weight": pl.Float64()}
    empty = pl.DataFrame(schema={role: kinds.get(role, pl.Categorical()) for role in reader.roles})
    rows = pl.concat(list(reader) or [empty], how="vertical_relaxed")
    rows = without_resent(reader, known.respell(reader, aliases.merge(reader, rows)), scope=[])
    if "time" in rows.columns:
        rows = rows.with_columns(game_days(game, rows["time"]))
    if "left" in rows.columns:
        # A date before the tie began, such as 1970-01-01, is how some exports write "never".
        ended = (rows["left"] >= rows["time"].dt.offset_by("-1d")).fill_null(False)
        reader.count(
            "end before they begin, and are read as lasting",
            (~ended).sum() - rows["left"].null_count(),
        )
        days = game_days(game, rows["left"].zip_with(ended, rows["time"]))
        rows = rows.with_columns(left=pl.when(ended).then(days))
    rows = rows.drop("time", "id", strict=False)
    if "source" not in rows.columns:
        return rows
    loops = rows["source"] == rows["target"]
    reader.count("tie a player to themselves and are left out", loops.sum())
    return rows.filter(~loops)
