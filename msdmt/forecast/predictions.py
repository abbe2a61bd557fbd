"""What one method predicted on one split, from which every table is computed."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl

PREDICTED = ("churn_probability", "pay_probability", "expected_payment")

Curves = dict[str, list[tuple[int, float, float]]]
"""Per network: epoch, training loss and validation loss."""


@dataclass(frozen=True)
class Predictions:
    validation: pl.DataFrame
    test: pl.DataFrame
    """Both: player, the labels churned and payment, and those of `PREDICTED` that it predicts."""
    sources: str
    """What the method read, in words."""
    curves: Curves = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        self.validation.write_parquet(folder / "validation.parquet")
        self.test.write_parquet(folder / "test.parquet")
        (folder / "fit.json").write_text(
            json.dumps({"sources": self.sources, "curves": self.curves})
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(
            pl.read_parquet(folder / "validation.parquet", glob=False),
            pl.read_parquet(folder / "test.parquet", glob=False),
            **json.loads((folder / "fit.json").read_text()),
        )


def long_table(
    game: str, simulated: bool, cutoff: date, fits: Mapping[tuple[str, int], Predictions]
) -> pl.DataFrame:
    """A row per method, seed and test player. `fits` is by method and seed."""
    tables = [
        fit.test.select(
            game=pl.lit(game),
            method=pl.lit(method),
            seed=seed,
            cutoff=cutoff,
            player_id="player",
            **{name: name if name in fit.test else pl.lit(None, pl.Float64) for name in PREDICTED},
            churned="churned",
            payment="payment",
            simulated=simulated,
        )
        for (method, seed), fit in fits.items()
    ]
    return pl.concat(tables or [pl.DataFrame()])


def validation_loss(curves: Curves) -> float:
    """At the epoch kept, summed over the networks."""
    return sum(min(epoch[2] for epoch in curve) for curve in curves.values())


def pooled(fits: Iterable[Predictions], predicted: str) -> pl.DataFrame | None:
    """The test players of the seeds that predict this. One with no payer to learn from does not."""
    columns = ["player", "churned", "payment", predicted]
    tables = [fit.test.select(columns) for fit in fits if predicted in fit.test]
    return pl.concat(tables) if tables else None


class Interval(NamedTuple):
    value: float
    low: float
    high: float
