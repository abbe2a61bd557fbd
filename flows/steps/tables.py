"""Filling tables: every (game, row, seed) fit, then the report. `compare` and `ablate` share it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from flows.options.tables import TableOptions
from flows.runtime.delivery import CommandResult, deliver
from flows.runtime.run import Job, Run
from flows.steps.baselines import fit_ours
from flows.steps.experiment import Subject
from flows.steps.tracking import WandbLogger
from msdmt.forecast.rows import PAPER, known_rows, table_rows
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
    subjects = Subject.prepare(run, options.games, options)
    grid = [(subject, seed) for subject in subjects for seed in range(options.seeds)]
    finished = run.run_parallel(partial(_fit_seed, *cell, options, logger) for cell in grid)
    games = [
        _record(subject, options, finished[number * options.seeds :][: options.seeds])
        for number, subject in enumerate(subjects)
    ]
    how = options.hyperparameters.flat()
    report = run.run_local(tables_report, f"{options.subject}: report", games=games, how=how)
    logger.tables(report, options.subject)
    jobs = [job for fits in finished for job in fits.values()]
    return TableRun(report, games, [failure for job in jobs if (failure := job.failure())])


def _rows(subject: Subject, options: TableOptions) -> list[tuple[str, str]]:
    return [
        (table, name)
        for table in options.tables
        for name in known_rows([table], subject.relations)
        if name in options.rows or not options.rows
    ]


def _fit_seed(
    subject: Subject, seed: int, options: TableOptions, logger: WandbLogger
) -> dict[str, Job]:
    """Fit every row for one seed, and wait. Fits made only to choose a relation are included."""
    wanted = _rows(subject, options)
    rows = {
        name: row
        for table, name in wanted
        if table in PAPER
        if not (row := table_rows(table, subject.relations)[name]).unavailable(subject.relations)
    }
    # What others wait for goes first, and what waits goes last.
    waiting = {name: row for name, row in rows.items() if row.chooses_relation}
    choosing = subject.relation_fits(seed) if waiting else {}
    jobs = {name: subject.fit(name, row, seed) for name, row in rows.items() if name not in waiting}
    branches: list[Callable[[], dict[str, Job]]] = [
        lambda: fit_ours(subject, [name for table, name in wanted if table not in PAPER], seed),
        lambda: {name: subject.fit(name, row, seed) for name, row in waiting.items()},
    ]
    for submitted in subject.run.run_parallel(branches):
        jobs |= submitted
    for name, job in jobs.items():
        if not job.failure():
            logger.fit(job.folder, subject, name, seed)
    return {job.label: job for job in choosing.values()} | jobs


def _record(subject: Subject, options: TableOptions, seeds: list[dict[str, Job]]) -> GameRecord:
    rows = []
    for table, name in _rows(subject, options):
        jobs = {seed: fits[name] for seed, fits in enumerate(seeds) if name in fits}
        done = {seed: job.folder for seed, job in jobs.items() if not job.failure()}
        failed = ", ".join(str(seed) for seed in jobs if seed not in done)
        note = f"the fit failed for seed {failed}" if failed else None
        if not jobs and table in PAPER:
            note = table_rows(table, subject.relations)[name].unavailable(subject.relations)
        rows.append(RowRecord(table, name, done, note))
    return subject.record(range(options.seeds), rows)
