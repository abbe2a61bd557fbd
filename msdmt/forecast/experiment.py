"""Fitting one row on one split of the data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Self

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from msdmt.data.snapshot import Snapshot
from msdmt.data.splits import Split
from msdmt.features.names import Columns, segments
from msdmt.forecast.calibration import Calibration
from msdmt.forecast.method import Files, FitContext, Method
from msdmt.forecast.predictions import Predictions
from msdmt.forecast.settings import Recipe
from msdmt.forecast.training_set import Labelled, TrainingSet, too_few
from msdmt.model.settings import NetworkSettings, TrainingSettings
from msdmt.model.space import Hyperparameters
from msdmt.model.tasks import TASKS


@dataclass(frozen=True)
class Predictor:
    """A fitted method and, if its payment had to be made a mean, the calibration.

    Linear algebra runs on one thread, so that a notebook and a worker get the same digits.
    """

    method: Method
    calibration: Calibration | None = None

    @classmethod
    def fit(cls, training: TrainingSet, context: FitContext) -> Self:
        kind: type[Method] = resolve_name(context.recipe.method)
        with threadpool_limits(1, "blas"):
            method = kind.fit(training, context)
            return cls(
                method, Calibration.fit(method, training) if context.recipe.calibrate else None
            )

    def predict(self, snapshot: Snapshot, rows: np.ndarray | None = None) -> Columns:
        """For the players in the mask `rows`, by default everyone."""
        rows = np.ones(len(snapshot.players), bool) if rows is None else rows
        with threadpool_limits(1, "blas"):
            predicted = self.method.predict(snapshot, rows)
        return self.calibration.apply(predicted, snapshot, rows) if self.calibration else predicted

    def save(self) -> Files:
        return {**self.method.save(), **(self.calibration.save() if self.calibration else {})}

    @classmethod
    def load(cls, method: str, files: Files) -> Self:
        """`method` is an import path from our own configuration, never from the files."""
        return cls(resolve_name(method).load(files), Calibration.load(files))


@dataclass(frozen=True)
class Fold:
    """One split of the data. A method is handed `training` and nothing else."""

    training: TrainingSet
    test: Labelled
    tested: np.ndarray
    """Mask of the players of `test` who are scored."""

    @classmethod
    def of(cls, test: Labelled, split: Split, training: Sequence[Labelled] = ()) -> Self:
        """Train on the `training` cohorts, newest first, or by default on the rest of `test`."""
        snapshot, labels = test
        if not (tested := split.tested(snapshot.players)).any():
            raise too_few(len(tested))
        if (held_out := split.held_out(snapshot.players)).any():
            snapshot = replace(snapshot, held_out=held_out)
        return cls(TrainingSet.of(training or [test], split), (snapshot, labels), tested)

    def predict(self, predictor: Predictor) -> Predictions:
        """For the test players and the validation players.

        Rows with history train on many overlapping cutoffs, so they validate at the newest alone.
        """
        training, tables = self.training, []
        for age, snapshot in enumerate(training.snapshots):
            own = training.age == age
            if (rows := training.validation[own]).any() and not (age and snapshot.history):
                tables.append(
                    _with_predictions(predictor, (snapshot, training.labels.filter(own)), rows)
                )
        return Predictions(
            validation=pl.concat(tables),
            test=_with_predictions(predictor, self.test, self.tested),
            sources=predictor.method.sources,
            curves=predictor.method.curves,
        )


def _with_predictions(predictor: Predictor, cohort: Labelled, rows: np.ndarray) -> pl.DataFrame:
    snapshot, labels = cohort
    masks = {name: mask[rows] for name, mask in segments(snapshot.history).items()}
    chosen = labels.select("player", *(task.label for task in TASKS.values())).filter(rows)
    return chosen.with_columns(**predictor.predict(snapshot, rows), **masks)


def fit_recipe(
    fold: Fold,
    recipe: Recipe,
    network: NetworkSettings,
    training: TrainingSettings,
    seed: int = 0,
    device: str = "cpu",
) -> Predictions:
    """Fit a row on a fold of your own making. `msdmt.compare` makes the folds for you."""
    context = FitContext(recipe, Hyperparameters(network=network, training=training), seed, device)
    return fold.predict(Predictor.fit(fold.training, context))
