"""Filling tables: every (game, row, seed) fit, then the report. `compare` and `ablate` share it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from flows.baselines import fit_ours
from flows.options.tables import TableOptions
from flows.runtime.delivery import Delivered, deliver
from flows.runtime.run import Job, Run
from flows.subject import Subject
from flows.tracking import Mirror
from msdmt.forecast.rows import PAPER, known_rows, table_rows
from msdmt.outputs.claim import Claim
from msdmt.report.page import Section
from tasks.tables import GameRecord, RowRecord, tables_report


@dataclass(frozen=True)
class Filled:
    report: Path
    games: list[GameRecord]
    failures: list[str]

    def deliver(self, claim: Claim, lead: Sequence[Section] = ()) -> Delivered:
        return replace(deliver(self.report, claim, lead), failures=self.failures)


def fill(run: Run, options: TableOptions, mirror: Mirror) -> Filled:
    subjects = Subject.prepare(run, options.games, options)
    grid = [(subject, seed) for subject in subjects for seed in range(options.seeds)]
    finished = run.together(partial(_fit_seed, *cell, options, mirror) for cell in grid)
    games = [
        _record(subject, options, finished[number * options.seeds :][: options.seeds])
        for number, subject in enumerate(subjects)
    ]
    how = options.hyperparameters.flat()
    report = run.here(tables_report, f"{options.subject}: report", games=games, how=how)
    mirror.tables(report, options.subject)
    jobs = [job for fits in finished for job in fits.values()]
    return Filled(report, games, [failure for job in jobs if (failure := job.failure())])


def _rows(subject: Subject, options: TableOptions) -> list[tuple[str, str]]:
    return [
        (table, name)
        for table in options.tables
        for name in known_rows([table], subject.relations)
        if name in options.rows or not options.rows
    ]


def _fit_seed(subject: Subject, seed: int, options: TableOptions, mirror: Mirror) -> dict[str, Job]:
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
    for submitted in subject.run.together(branches):
        jobs |= submitted
    for name, job in jobs.items():
        if not job.failure():
            mirror.fit(job.folder, subject, name, seed)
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
