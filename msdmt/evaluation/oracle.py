"""The oracle: a simulated game's true probabilities, scored like a method as an upper bound."""

from datetime import date

import polars as pl

from msdmt.data.game import Game
from msdmt.data.reading.formats import find
from msdmt.data.splits import Split
from msdmt.forecast.predictions import Predictions
from msdmt.model.tasks import TASKS
from msdmt.simulate.world import WINDOWS


def truth_at(game: Game, cutoff: date, labels: pl.DataFrame) -> pl.DataFrame | None:
    """`labels` beside their true expectations, if those were stored for this cohort."""
    files = find(game.truth) if game.truth else []
    if not files or game.windows.label != WINDOWS["label"]:
        return None
    truth = (
        pl.scan_parquet(files, glob=False)
        .filter(pl.col("cutoff") == cutoff)
        .select(pl.col("player").cast(pl.String), *(t.prediction for t in TASKS.values()))
        .collect()
    )
    known = labels.join(truth.cast({pl.Float32: pl.Float64}), "player", maintain_order="left")
    return known if len(known) == len(labels) else None


def oracle(truth: pl.DataFrame, split: Split) -> Predictions:
    """The rows of `truth_at` as predictions for the players of a split."""
    players = truth["player"].to_list()
    validation = split.validating(players) & ~split.held_out(players)
    return Predictions(
        truth.filter(validation), truth.filter(split.tested(players)), "hidden state"
    )
