"""What to fit for each row and seed: its cutoffs, its relation and the settings that it uses.

A notebook and a flow make the same plans. They differ only in where the fits run.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache

from msdmt.data.cutoffs import labelled_cutoff
from msdmt.data.days import as_date
from msdmt.data.logs import Logs
from msdmt.data.splits import Split
from msdmt.errors import InputError
from msdmt.forecast.cutoffs import training_cutoffs
from msdmt.forecast.predictions import Predictions
from msdmt.forecast.rows import Row, deployable_row, table_rows
from msdmt.forecast.settings import FitSettings, Recipe, TableSettings, TrainSettings
from msdmt.model.space import Hyperparameters
from msdmt.model.tasks import TASKS


@dataclass(frozen=True)
class FitPlan:
    recipe: Recipe
    settings: Hyperparameters
    split: Split
    cutoffs: list[date]
    """To train on, newest first."""


class Experiment(ABC):
    """A game at its test cutoff. With `TrainSettings`, one of its rows is to be saved."""

    def __init__(self, logs: Logs, settings: FitSettings, cutoff: date | str | None) -> None:
        self.logs, self.game, self.settings = logs, logs.game, settings
        self.cutoff = labelled_cutoff(logs, as_date(cutoff))
        self.relations = list(self.game.relations)
        self.rows = table_rows(self.relations)
        self.split_by = settings.split
        self._cutoffs = cache(self._find_cutoffs)
        self.deployed = settings.row if isinstance(settings, TrainSettings) else None
        if self.deployed:
            row = deployable_row(self.deployed, self.relations)
            if not self._cutoffs(self.split_by, row.history):
                self.split_by = "players"
        elif self.split_by == "time" and not self.earlier_cutoffs:
            windows = self.game.windows
            raise InputError(
                f"{self.game.name}: a split by time needs {windows.observe + windows.label} whole "
                f"days of logs before the cutoff {self.cutoff}, and they start on "
                f"{logs.first_day}. Export more days, or use --split players."
            )

    @abstractmethod
    def predictions(self, names: Iterable[str], seed: int) -> dict[str, Predictions]:
        """Fit these rows as planned. One that fails may be left out."""

    @property
    def earlier_cutoffs(self) -> list[date]:
        """Where the paper's rows train in a split by time."""
        return self._cutoffs("time", False) if self.split_by == "time" else []

    @property
    def relation_rows(self) -> list[str]:
        """The graph-only rows that choose the relation. A game with just one needs none."""
        several = len(self.relations) > 1
        return [name for name, row in self.rows.items() if row.ranks_relations and several]

    @property
    def backtest_rows(self) -> list[str]:
        """The baselines, and the row that is to be saved."""
        names = list(table_rows(self.relations, ["baselines"]))
        return [*names, self.deployed] if self.deployed and self.deployed not in names else names

    def table_rows(self, settings: TableSettings) -> dict[str, Row]:
        """Of several games, each has only its own relations' rows."""
        rows = table_rows(self.relations, settings.tables)
        return {n: row for n, row in rows.items() if n in settings.rows or not settings.rows}

    def split(self, seed: int) -> Split:
        return Split(by=self.split_by, seed=seed, test_seed=self.settings.test_seed)

    def recipe(self, name: str, seed: int) -> Recipe:
        """Waits for the graph-only fits if the row takes the best of several relations."""
        row = self.rows[name]
        tasks = [name for name, task in TASKS.items() if task.table in self.game.tables]
        recipe = row.recipe(tasks, self._best_relation(seed) if row.chooses_relation else None)
        saved = {"calibrate": True, "history": True} if name == self.deployed else {}
        return recipe.model_copy(update=saved)

    def plan(self, name: str, seed: int, recipe: Recipe | None = None) -> FitPlan:
        """Pass the `recipe` to keep the relation that was chosen under other settings."""
        row, recipe = self.rows[name], recipe or self.recipe(name, seed)
        given = self.settings.hyperparameters.flat()
        used = {key: value for key, value in given.items() if row.uses(key, self.relations)}
        cutoffs = self._cutoffs(self.split_by, row.history)
        return FitPlan(recipe, Hyperparameters().changed(used), self.split(seed), cutoffs)

    def final_plan(self, name: str, seed: int) -> FitPlan:
        """The row as it was tested, but on the newest labels and with nobody held out."""
        cutoffs = self._cutoffs(None, self.rows[name].history)
        return replace(self.plan(name, seed), split=Split(by="time", seed=seed), cutoffs=cutoffs)

    def warn(self, message: str) -> None:
        warnings.warn(message, stacklevel=4)

    def warn_of_unused_settings(self, names: list[str], tested: bool = True) -> None:
        """Name the settings that were changed from their defaults, yet change none of these rows.

        Pass `tested=False` if the rows are only fitted to be saved.
        """
        rows, defaults = [self.rows[name] for name in names], Hyperparameters().flat()
        unused = [
            key
            for key, value in self.settings.hyperparameters.flat().items()
            if value != defaults[key] and not any(row.uses(key, self.relations) for row in rows)
        ]
        in_time = self.split_by == "time" or self.deployed
        splits = tested or (self.relation_rows and any(row.chooses_relation for row in rows))
        used = {
            "split": splits,
            "test_seed": splits,
            "most_cutoffs": any(row.history for row in rows),
            "training_cutoffs": in_time and not all(row.history for row in rows),
        }
        changed = self.settings.model_dump(include=set(used), exclude_defaults=True)
        if unused := unused + [key for key in changed if not used[key]]:
            self.warn(f"These settings have no effect on {', '.join(names)}: {', '.join(unused)}.")

    def _find_cutoffs(self, split_by: str | None, history: bool) -> list[date]:
        """With no split, those of a model to save. It is empty if the logs are too short."""
        most = self.settings.most_cutoffs if history else self.settings.training_cutoffs
        if split_by == "time":
            newest = self.cutoff - timedelta(self.game.windows.label)
            return training_cutoffs(self.logs, newest, most, history)
        if split_by == "players" and not history:  # the paper's protocol
            return [self.cutoff]
        return training_cutoffs(self.logs, self.cutoff, most, history) or [self.cutoff]

    def _best_relation(self, seed: int) -> str | None:
        from msdmt.forecast.metrics import validation_auc  # loads scikit-learn

        fits = self.predictions(self.relation_rows, seed)
        scores = {self.rows[name].relation: validation_auc(fit) or 0 for name, fit in fits.items()}
        return max(self.relations, key=lambda relation: scores.get(relation, -1), default=None)
