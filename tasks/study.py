"""An Optuna study in a journal file, which outlives the runs that add to it."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

import optuna
from filelock import FileLock
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import Trial, TrialState

from msdmt.forecast.predictions import Curves, validation_loss
from msdmt.model.space import Hyperparameters, Range, Space
from tasks.environment import home

optuna.logging.set_verbosity(optuna.logging.ERROR)
warnings.filterwarnings("ignore", module="optuna")
warnings.filterwarnings("ignore", category=optuna.exceptions.ExperimentalWarning)


def journal_of(name: str) -> Path:
    return home() / "studies" / f"{name}.journal"


def open_study(name: str, sampler: optuna.samplers.BaseSampler | None = None) -> optuna.Study:
    return optuna.create_study(
        study_name=name,
        storage=JournalStorage(JournalFileBackend(str(journal_of(name)))),
        direction="minimize",
        sampler=sampler,
        pruner=optuna.pruners.MedianPruner(n_startup_trials=4, n_warmup_steps=2),
        load_if_exists=True,
    )


class Search:
    """Hands out trials. All are drawn here, since equally seeded workers would draw alike."""

    def __init__(self, name: str, space: Space, base: Hyperparameters, seed: int) -> None:
        done = len(open_study(name).trials)  # a resumed sampler must not start its draws over
        sampler = optuna.samplers.TPESampler(seed=seed + done, constant_liar=True)
        self.study, self.space, self.base = open_study(name, sampler), space, base
        self.study.set_user_attr("format_version", 1)
        self._interrupted = self.study.get_trials(states=[TrialState.RUNNING])
        self._lock = Lock()

    def next(self, budget: int | None) -> tuple[int, Hyperparameters] | None:
        """A trial's number and settings. Those that a killed run left unfinished come first."""
        with self._lock:
            if self._interrupted:
                trial = Trial(self.study, self._interrupted.pop(0).number)
            elif budget is None or len(self.study.get_trials(deepcopy=False)) < budget:
                trial = self.study.ask()
            else:
                return None
            values = {key: self._suggest(trial, key, among) for key, among in self.space.items()}
        return trial.number, self.base.changed(values)

    def finish(self, number: int, state: str, curves: Curves) -> None:
        with self._lock:
            Trial(self.study, number).set_user_attr("curves", curves)
            loss = validation_loss(curves) if state == "COMPLETE" else None
            self.study.tell(number, loss, TrialState[state])

    def _suggest(self, trial: Trial, key: str, among: Range | list[Any]) -> Any:
        if not isinstance(among, Range):
            return trial.suggest_categorical(key, among)
        if isinstance(self.base.flat()[key], int):
            return trial.suggest_int(key, int(among.low), int(among.high), log=among.log)
        return trial.suggest_float(key, among.low, among.high, log=among.log)


@contextmanager
def searching(name: str, space: Space, base: Hyperparameters, seed: int) -> Iterator[Search]:
    journal = journal_of(name)
    with FileLock(journal.with_suffix(".busy")):  # a second command waits for the first
        journal.touch()
        # A kill can leave the lock, or half a line that would corrupt the next one.
        Path(f"{journal}.lock").unlink(missing_ok=True)
        os.truncate(journal, journal.read_bytes().rfind(b"\n") + 1)
        yield Search(name, space, base, seed)
