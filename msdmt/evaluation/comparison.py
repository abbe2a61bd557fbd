"""Everything that a report says about the methods on one game."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

import polars as pl

from msdmt.data.caveats import warnings_at
from msdmt.data.game import Game
from msdmt.data.labels import cohort_summary
from msdmt.data.logs import Logs
from msdmt.data.snapshot import Snapshot
from msdmt.data.splits import Split
from msdmt.evaluation.oracle import oracle, truth_at
from msdmt.evaluation.results import Outcome, results_table

CEILING = "ceiling"


@dataclass(frozen=True)
class Comparison:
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
        period: tuple[Snapshot, pl.DataFrame],
        splits: Sequence[Split],
        outcomes: Sequence[Outcome],
    ) -> Self:
        game, labels = logs.game, period[1]
        if (truth := truth_at(game, cutoff, labels)) is not None:
            fits = {split.seed: oracle(truth, split) for split in splits}
            outcomes = [*outcomes, Outcome(CEILING, "truth", fits)]
        cohort = cohort_summary(game, cutoff, labels)
        warnings = warnings_at(logs, cutoff)
        return cls(game, cutoff, earlier_cutoffs, splits, cohort, outcomes, warnings, logs.notes)

    @property
    def results(self) -> pl.DataFrame:
        return results_table(self.game.name, self.game.simulated, self.outcomes)
