"""What goes to W&B. Its failure never fails a flow: what is left is sent by the next one."""

import shlex
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any, Self

import polars as pl

from flows.options.common import Tracking
from flows.runtime.run import Run
from msdmt.forecast.metrics import measure
from msdmt.forecast.plan import Experiment
from msdmt.forecast.predictions import Curves, Predictions
from tasks.tracking import Destination, Record, disconnect, offline_folder


class WandbLogger:
    def __init__(self, run: Run, settings: Tracking) -> None:
        self.run, self.destination = run, Destination(**settings.model_dump())
        self.open, self.sent, self.lock = settings.mode != "disabled", 0, Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self.lock:
            self.open = False
            disconnect()
        if self.sent and self.destination.mode == "offline":
            runs = f"{shlex.quote(str(offline_folder()))}/offline-run-*"
            self.run.progress.say(
                f"W&B: {self.sent} new offline runs. To upload: wandb sync {runs}"
            )
        elif self.sent:
            self.run.progress.say(f"W&B: {self.sent} runs sent to {self.destination.project}.")

    def send(self, identity: object, record: Callable[[], Record]) -> None:
        with self.lock:
            try:
                self.sent += self.open and self.destination.send(identity, record)
            except Exception as error:
                self.open = False
                self.run.warn(f"W&B failed, so the rest is left for the next run: {error}")

    def fit(self, folder: Path, experiment: Experiment, method: str, seed: int) -> None:
        def record() -> Record:
            fit = Predictions.load(folder)
            return Record(
                name=f"{experiment.game.name} {method} seed {seed}",
                group=f"{experiment.game.name} {experiment.cutoff}",
                job_type=method,
                config=describe(experiment)
                | {"method": method, "seed": seed, "sources": fit.sources},
                summary={f"test/{name}": value for name, value in measure(fit).items()},
                history=history(fit.curves),
            )

        self.send([folder.name, method, seed], record)

    def trials(self, study: str, trials: Iterable[Any], experiment: Experiment, row: str) -> None:
        def record(trial: Any) -> Record:
            return Record(
                name=f"{experiment.game.name} {row} trial {trial.number}",
                group=f"{experiment.game.name} {row} study {study[:6]}",
                job_type="trial",
                config=describe(experiment) | {"method": row, "trial": trial.params},
                summary={"state": trial.state.name, "validation_loss": trial.value},
                history=history(trial.user_attrs["curves"]),
            )

        for trial in trials:
            if trial.state.is_finished():
                self.send([study, trial.number, trial.params], partial(record, trial))

    def tables(self, report: Path, games: str) -> None:
        results = pl.read_csv(report / "results.csv", glob=False, infer_schema_length=None)
        tables = results.partition_by("table", as_dict=True, include_key=False)
        record = Record(
            name=f"{games} tables",
            group="tables",
            job_type="tables",
            config={"games": games, "simulated": results["simulated"].any()},
            tables={
                str(name): (t.columns, [*map(list, t.rows())]) for (name,), t in tables.items()
            },
        )
        self.send(results.rows(), lambda: record)


def describe(experiment: Experiment) -> dict[str, object]:
    settings = experiment.settings.model_dump(include={"split", "test_seed", "network", "training"})
    return settings | {
        "game": experiment.game.name,
        "simulated": experiment.game.simulated,
        "cutoff": str(experiment.cutoff),
        "windows": experiment.game.windows.model_dump(),
    }


def history(curves: Curves) -> list[dict[str, float]]:
    epochs: dict[int, dict[str, float]] = {}
    for tasks, curve in curves.items():
        for epoch, training, validation in curve:
            losses = {f"{tasks}/training_loss": training, f"{tasks}/validation_loss": validation}
            epochs.setdefault(epoch, {"epoch": epoch}).update(losses)
    return list(epochs.values())
