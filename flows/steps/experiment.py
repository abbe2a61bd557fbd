"""An experiment whose fits are stages on the workers."""

from collections.abc import Iterable
from datetime import date
from functools import partial
from pathlib import Path

from flows.options.common import Learning
from flows.runtime.run import Job, Run
from flows.steps.games import cohort_of
from msdmt.data.logs import Logs
from msdmt.forecast.plan import Experiment, FitPlan
from msdmt.forecast.predictions import Predictions
from msdmt.forecast.settings import Recipe
from tasks import fits
from tasks.code import import_digest
from tasks.snapshots import StoredCohort
from tasks.tables import GameRecord, RowRecord


class FlowExperiment(Experiment):
    def __init__(self, run: Run, logs: Path, options: Learning) -> None:
        super().__init__(Logs.load(logs), options, options.cutoff)
        self.run, self.folder = run, logs

    def predictions(self, names: Iterable[str], seed: int) -> dict[str, Predictions]:
        jobs = self.submit_all(names, seed)
        return {name: Predictions.load(j.folder) for name, j in jobs.items() if not j.failure()}

    def submit_all(self, names: Iterable[str], seed: int) -> dict[str, Job]:
        """Rows that wait for the relation, and those that wait for features, do so side by side."""
        names = list(names)
        social = [name for name in names if self.rows[name].chooses_relation]
        tabular = [name for name in names if self.rows[name].history]
        ready = [name for name in names if name not in social + tabular]

        def submit_in_turn(group: list[str]) -> dict[str, Job]:
            return {name: self.submit(name, seed) for name in group}

        jobs = submit_in_turn([*self.relation_rows, *ready] if social else ready)
        for more in self.run.run_parallel(partial(submit_in_turn, g) for g in (social, tabular)):
            jobs |= more
        return jobs

    def submit(
        self, name: str, seed: int, label: str | None = None, recipe: Recipe | None = None
    ) -> Job:
        """Waits for the fits that this one needs. If the one it builds on fails, so has it."""
        plan, base = self.plan(name, seed, recipe), None
        if builds_on := self.rows[name].builds_on:
            if (job := self.submit(builds_on, seed)).failure():
                return job
            base = self.rows[builds_on].method, job.folder
        inputs, test = self.inputs(plan), self.cohort(self.cutoff, plan.recipe.history)
        label = f"{self.game.name}: {label or name}, seed {seed}"
        keep = any(row.builds_on == name for row in self.rows.values())
        device = {} if plan.recipe.sources.has_network else {"device": "cpu"}
        return self.run.submit(
            fits.fit, label, inputs=inputs, test=test, base=base, keep=keep, **device
        )

    def inputs(self, plan: FitPlan) -> fits.FitInputs:
        """Waits for the training cohorts, and builds the test's meanwhile."""
        days, recipe = [self.cutoff, *plan.cutoffs], plan.recipe
        _, *cohorts = self.run.run_parallel(partial(self.cohort, d, recipe.history) for d in days)
        return fits.FitInputs(
            recipe, import_digest(recipe.method), plan.settings, plan.split, cohorts
        )

    def cohort(self, cutoff: date, history: bool = False) -> StoredCohort:
        return cohort_of(self.run, self.logs, cutoff, history)

    def record(self, seeds: Iterable[int], rows: list[RowRecord]) -> GameRecord:
        """What a report needs to know."""
        splits = [self.split(seed) for seed in seeds]
        return GameRecord(self.folder, self.cutoff, self.earlier_cutoffs, splits, rows)

    def warn(self, message: str) -> None:
        self.run.warn(message)
