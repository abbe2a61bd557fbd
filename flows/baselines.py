"""Our own rows of the tables, which `train` also runs as its backtest."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path

from flows.runtime.run import Job, Run
from flows.subject import Subject
from msdmt.data.logs import Logs
from msdmt.forecast.backtest import Trial
from msdmt.model.space import Hyperparameters
from tasks import forecast


def fit_ours(subject: Subject, names: list[str], seed: int) -> dict[str, Job]:
    if not names:
        return {}
    options = subject.options
    logs = Logs.load(subject.logs)
    trial = Trial.of(logs, subject.cutoff, subject.split(seed), options.most_cutoffs)
    return fit_methods(subject.run, subject.logs, trial, names, options.hyperparameters)


def fit_methods(
    run: Run, logs: Path, trial: Trial, names: Iterable[str], settings: Hyperparameters
) -> dict[str, Job]:
    test, *training = sheets_at(run, logs, [trial.cutoff, *trial.training])
    game = Logs.load(logs).game.name
    shared = {"test": test, "training": training, "split": trial.split, "settings": settings}
    return {
        name: run.submit(
            forecast.method, f"{game}: {name}, seed {trial.split.seed}", name=name, **shared
        )
        for name in names
    }


def sheets_at(run: Run, logs: Path, cutoffs: Iterable[date]) -> list[Path]:
    game = Logs.load(logs).game.name
    jobs = [
        run.submit(forecast.sheet, f"{game}: player histories at {day}", logs=logs, cutoff=day)
        for day in cutoffs
    ]
    return [job.result() for job in jobs]
