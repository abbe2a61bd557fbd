"""Everything that a report says about the methods on one game."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

import polars as pl

from msdmt.data.caveats import warnings_at
from msdmt.data.game import Game
from msdmt.data.labels import cohort_summary, labels_at
from msdmt.data.logs import Logs
from msdmt.data.splits import Split
from msdmt.evaluation.oracle import oracle, truth_at
from msdmt.evaluation.results import ORACLE_TABLE, Outcome, results_table
from msdmt.forecast.predictions import long_table
from msdmt.model.tasks import TASKS
from msdmt.notebook import ShownAsTable


@dataclass(frozen=True, repr=False)
class Comparison(ShownAsTable):
    game: Game
    cutoff: date
    earlier_cutoffs: Sequence[date]
    splits: Sequence[Split]
    cohort: dict[str, Any]
    outcomes: Sequence[Outcome]
    warnings: list[str]
    notes: list[str]

    @classmethod
    def of(
        cls,
        logs: Logs,
        cutoff: date,
        earlier_cutoffs: Sequence[date],
        splits: Sequence[Split],
        outcomes: Sequence[Outcome],
    ) -> Self:
        game, labels = logs.game, labels_at(logs, cutoff)
        if (truth := truth_at(game, cutoff, labels)) is not None:
            fits = {split.seed: oracle(truth, split) for split in splits}
            outcomes = [*outcomes, Outcome(ORACLE_TABLE, "truth", fits)]
        cohort = cohort_summary(game, cutoff, labels)
        warnings = warnings_at(logs, cutoff)
        return cls(game, cutoff, earlier_cutoffs, splits, cohort, outcomes, warnings, logs.notes)

    @property
    def table(self) -> pl.DataFrame:
        """results.csv: a row per method and metric, with its mean and standard error."""
        return results_table(self.game.name, self.game.simulated, self.outcomes)

    @property
    def predictions(self) -> pl.DataFrame:
        """A row per method, seed and test player, with the forecasts and the labels."""
        fits = {(o.method, seed): fit for o in self.outcomes for seed, fit in o.fits.items()}
        return long_table(self.game.name, self.game.simulated, self.cutoff, fits)

    def _shown(self) -> tuple[str, pl.DataFrame, bool]:
        metrics = [metric for task in TASKS.values() for metric in task.metrics]
        means = self.table.pivot("metric", on_columns=metrics, index="method", values="mean")
        title = f"{self.game.name} at {self.cutoff}: means over {len(self.splits)} seeds"
        return title, means, self.game.simulated
