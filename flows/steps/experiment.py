"""A game at its test cutoff, and the fits of the paper's rows on it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from flows.options.tables import Fitting
from flows.runtime.run import Job, Run
from flows.steps.games import logs_of, period_of
from msdmt.data.cutoffs import labelled_cutoff
from msdmt.data.game import Game
from msdmt.data.logs import Logs
from msdmt.data.splits import Split
from msdmt.errors import InputError
from msdmt.forecast.backtest import training_cutoffs
from msdmt.forecast.metrics import validation_auc
from msdmt.forecast.predictions import Predictions
from msdmt.forecast.rows import Recipe, Row, relation_rows
from msdmt.model.settings import Task
from tasks import fits
from tasks.data import Period
from tasks.tables import GameRecord, RowRecord


@dataclass(frozen=True)
class Subject:
    run: Run
    options: Fitting
    game: Game
    logs: Path
    cutoff: date
    earlier_cutoffs: list[date]
    """Where a split by time trains. Empty in a split by players."""
    test: Period
    earlier: list[Period]

    @classmethod
    def prepare(cls, run: Run, names: list[str], options: Fitting) -> list["Subject"]:
        """Every game's cutoff is checked before any features are built."""
        folders = run.run_parallel(partial(logs_of, run, name, options) for name in names)
        plans = [(folder, *_cutoffs(Logs.load(folder), options)) for folder in folders]

        def build(logs: Path, cutoff: date, earlier: list[date]) -> "Subject":
            days = [cutoff, *earlier]
            test, *before = run.run_parallel(partial(period_of, run, logs, day) for day in days)
            return cls(run, options, Logs.load(logs).game, logs, cutoff, earlier, test, before)

        return run.run_parallel(partial(build, *plan) for plan in plans)

    @property
    def relations(self) -> list[str]:
        return list(self.game.relations)

    def split(self, seed: int) -> Split:
        return Split(by=self.options.split, seed=seed, test_seed=self.options.test_seed)

    def label(self, method: str, seed: int) -> str:
        return f"{self.game.name}: {method}, seed {seed}"

    def recipe(self, row: Row, seed: int) -> Recipe:
        """Waits for the graph-only fits if the row takes the best of several relations."""
        tasks: list[Task] = ["churn", "payment"] if self.game.payments else ["churn"]
        return row.recipe(tasks, self._best_relation(seed) if row.chooses_relation else None)

    def fit(self, name: str, row: Row, seed: int) -> Job:
        return self.run.submit(
            fits.fit,
            self.label(name, seed),
            test=self.test,
            earlier=self.earlier,
            split=self.split(seed),
            recipe=self.recipe(row, seed),
            network=self.options.network,
            training=self.options.training,
        )

    def relation_fits(self, seed: int) -> dict[str, Job]:
        """The fits that choose the relation, which a game with just one has no need of."""
        rows = relation_rows(self.relations) if len(self.relations) > 1 else {}
        return {str(row.relation): self.fit(name, row, seed) for name, row in rows.items()}

    def record(self, seeds: Iterable[int], rows: list[RowRecord]) -> GameRecord:
        """What a report needs to know."""
        splits = [self.split(seed) for seed in seeds]
        return GameRecord(self.logs, self.cutoff, self.earlier_cutoffs, self.test, splits, rows)

    def _best_relation(self, seed: int) -> str | None:
        scores = {
            relation: validation_auc(Predictions.load(job.folder)) or 0
            for relation, job in self.relation_fits(seed).items()
            if not job.failure()
        }
        return max(self.relations, key=lambda relation: scores.get(relation, -1), default=None)


def _cutoffs(logs: Logs, options: Fitting) -> tuple[date, list[date]]:
    cutoff = labelled_cutoff(logs, options.cutoff)
    if options.split == "players":
        return cutoff, []
    if earlier := training_cutoffs(logs, cutoff, options.training_cutoffs):
        return cutoff, earlier
    windows = logs.game.windows
    raise InputError(
        f"{logs.game.name}: a split by time needs {windows.observe + windows.label} days of logs "
        f"before the cutoff {cutoff}, and they start on {logs.first_day}. "
        "Export more days, or use --split players."
    )
