"""Our own rows of the tables, which `train` also runs as its backtest."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path

from flows.runtime.run import Job, Run
from flows.steps.experiment import Subject
from msdmt.data.logs import Logs
from msdmt.forecast.backtest import Trial
from msdmt.forecast.rows import SHARE_TREES
from msdmt.model.space import Hyperparameters
from tasks import forecast
from tasks.stage import Stage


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
    """Waits for the trees if a method starts from them. Their failure is that method's."""
    test, *training = sheets_at(run, logs, [trial.cutoff, *trial.training])
    game, split = Logs.load(logs).game.name, trial.split

    def submit(stage: Stage, what: str, **arguments: object) -> Job:
        label = f"{game}: {what}, seed {split.seed}"
        return run.submit(stage, label, training=training, split=split, **arguments)

    def fit(name: str) -> Job:
        grown = submit(forecast.trees, "trees") if name in SHARE_TREES else None
        if grown and grown.failure():
            return grown
        trees = grown.folder if grown else None
        return submit(forecast.method, name, name=name, test=test, trees=trees, settings=settings)

    return {name: fit(name) for name in names}


def sheets_at(run: Run, logs: Path, cutoffs: Iterable[date]) -> list[Path]:
    game = Logs.load(logs).game.name
    jobs = [
        run.submit(forecast.sheet, f"{game}: player histories at {day}", logs=logs, cutoff=day)
        for day in cutoffs
    ]
    return [job.result() for job in jobs]
