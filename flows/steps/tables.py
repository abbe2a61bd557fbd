"""Filling tables: every (game, row, seed) fit, then the report. `compare` and `ablate` share it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from flows.options.tables import TableOptions
from flows.runtime.delivery import CommandResult, deliver
from flows.runtime.run import Job, Run
from flows.steps.experiment import FlowExperiment
from flows.steps.games import logs_of
from flows.steps.tracking import WandbLogger
from msdmt.forecast.rows import Row
from msdmt.outputs.claim import Claim
from msdmt.report.page import Section
from tasks.tables import GameRecord, RowRecord, tables_report


@dataclass(frozen=True)
class TableRun:
    report: Path
    games: list[GameRecord]
    failures: list[str]

    def deliver(self, claim: Claim, lead: Sequence[Section] = ()) -> CommandResult:
        return replace(deliver(self.report, claim, lead), failures=self.failures)


def run_tables(run: Run, options: TableOptions, logger: WandbLogger) -> TableRun:
    folders = run.run_parallel(partial(logs_of, run, name, options) for name in options.games)
    # Every game's cutoff is checked before any features are built.
    experiments = [FlowExperiment(run, folder, options) for folder in folders]
    done = run.run_parallel(partial(_fit_game, each, options, logger) for each in experiments)
    games, how = [record for record, _ in done], options.hyperparameters.flat()
    report = run.run_local(tables_report, f"{options.subject}: report", games=games, how=how)
    logger.tables(report, options.subject)
    return TableRun(report, games, [failure for _, failures in done for failure in failures])


def _fit_game(
    experiment: FlowExperiment, options: TableOptions, logger: WandbLogger
) -> tuple[GameRecord, list[str]]:
    """The game's record, and its failures. Those of fits that only choose a relation count too."""
    rows, seeds = experiment.table_rows(options), range(options.seeds)
    names = [name for name, row in rows.items() if not row.unavailable(experiment.relations)]
    experiment.warn_of_unused_settings(names)

    def fit_seed(seed: int) -> dict[str, Job]:
        jobs = experiment.submit_all(names, seed)
        for name in names:
            if not jobs[name].failure():
                logger.fit(jobs[name].folder, experiment, name, seed)
        return jobs

    def record(name: str, row: Row) -> RowRecord:
        jobs = {seed: finished[seed][name] for seed in seeds if name in names}
        done = {seed: job.folder for seed, job in jobs.items() if not job.failure()}
        failed = ", ".join(str(seed) for seed in jobs if seed not in done)
        note = f"the fit failed for seed {failed}" if failed else None
        return RowRecord(row.table, name, done, note or row.unavailable(experiment.relations))

    finished = experiment.run.run_parallel(partial(fit_seed, seed) for seed in seeds)
    failures = [failure for jobs in finished for job in jobs.values() if (failure := job.failure())]
    return experiment.record(seeds, [record(*entry) for entry in rows.items()]), failures
