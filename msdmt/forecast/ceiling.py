"""The truth of a simulated game, scored like a method: the best that any could expect."""

from datetime import date

import polars as pl

from msdmt.data.splits import Split
from msdmt.forecast.fit import Fit


def truth_at(files: str, cutoff: date, labels: pl.DataFrame) -> pl.DataFrame | None:
    """`labels` beside their true expectations, if those were stored for this cohort."""
    truth = (
        pl.scan_parquet(files)
        .filter(pl.col("cutoff") == cutoff)
        .select(pl.col("player").cast(pl.String), "churn_probability", "expected_payment")
        .collect()
    )
    known = labels.join(truth.cast({pl.Float32: pl.Float64}), "player", maintain_order="left")
    return known if len(known) == len(labels) else None


def ceiling(truth: pl.DataFrame, split: Split) -> Fit:
    players = truth["player"].to_list()
    validation = split.validating(players) & ~split.held_out(players)
    return Fit(truth.filter(validation), truth.filter(split.tested(players)), "hidden state")
