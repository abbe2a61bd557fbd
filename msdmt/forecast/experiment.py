"""Fitting one row of the paper's tables on one split."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl
from scipy.special import expit

from msdmt.data.snapshot import Snapshot
from msdmt.data.splits import Split
from msdmt.errors import InputError
from msdmt.features.history import PEAK_PERIOD
from msdmt.features.whales import Tail
from msdmt.forecast.predictions import Predictions, beside
from msdmt.forecast.rows import Recipe
from msdmt.model.network import Network
from msdmt.model.objective import PaperObjective
from msdmt.model.settings import NetworkSettings, Task, TrainingSettings
from msdmt.model.training import Epoch, Examples, predict, train

Period = tuple[Snapshot, pl.DataFrame]
"""A snapshot, and its players' labels in the same order."""


@dataclass(frozen=True)
class Fold:
    """One split of the data. Training is handed `examples` and nothing else."""

    examples: Examples
    labels: pl.DataFrame
    test: Period
    tested: np.ndarray

    @classmethod
    def of(cls, test: Period, split: Split, earlier: Sequence[Period] = ()) -> Self:
        """Train on the `earlier` periods or, with none, on the other players of `test`."""
        snapshots, tables = [], []
        for snapshot, labels in earlier or [test]:
            known = ~split.held_out(snapshot.players)
            snapshots.append(snapshot if known.all() else snapshot.take(known))
            tables.append(labels.filter(known))
        snapshot = Snapshot.stack(snapshots) if len(snapshots) > 1 else snapshots[0]
        labels, validation = pl.concat(tables), split.validating(snapshot.players)
        tested = split.tested(test[0].players)
        if (~validation).sum() < 2 or not validation.any() or not tested.any():
            raise InputError(
                f"{len(tested)} players are too few to split into training, validation and test. "
                "Use more logs, another cutoff or a longer `windows.cohort`."
            )
        targets = labels.select("churned", payment=_tamed(labels, ~validation)).cast(pl.Float32)
        return cls(
            Examples(snapshot, targets.to_numpy(writable=True), validation), labels, test, tested
        )

    def can_learn(self, task: Task) -> bool:
        churned, paid = self.examples.targets[~self.examples.validation].T
        return bool(0 < churned.mean() < 1 if task == "churn" else paid.any())


def _tamed(labels: pl.DataFrame, training: np.ndarray) -> np.ndarray:
    """The payments to learn from, in which a wild one is a usual one."""
    paid = labels["payment"].fill_null(0).to_numpy()
    tail = Tail.fit(labels, {PEAK_PERIOD: paid}, training)
    return np.where(tail.outsized({PEAK_PERIOD: paid}), tail.usual, paid) if tail else paid


def train_recipe(
    fold: Fold,
    recipe: Recipe,
    sizes: NetworkSettings,
    training: TrainingSettings,
    seed: int = 0,
    device: str = "cpu",
    on_epoch: Callable[[tuple[Task, ...], Epoch], None] = lambda tasks, epoch: None,
) -> Iterator[tuple[tuple[Task, ...], Network, list[Epoch]]]:
    """Each network of the recipe, with its tasks and curve. No test player is looked at."""
    for wanted in recipe.networks:
        if tasks := tuple(filter(fold.can_learn, wanted)):
            objective, watch = (
                PaperObjective(tasks, training.churn_weight),
                partial(on_epoch, tasks),
            )
            trained = train(
                fold.examples, recipe.sources, objective, sizes, training, seed, device, watch
            )
            yield tasks, *trained


def fit_recipe(
    fold: Fold,
    recipe: Recipe,
    sizes: NetworkSettings,
    training: TrainingSettings,
    seed: int = 0,
    device: str = "cpu",
) -> Predictions:
    examples, curves = fold.examples, {}
    validation: dict[str, np.ndarray] = {}
    test: dict[str, np.ndarray] = {}
    largest = float(examples.targets[~examples.validation, 1].max())
    for tasks, network, curve in train_recipe(fold, recipe, sizes, training, seed, device):
        curves["+".join(tasks)] = [(*epoch,) for epoch in curve]
        outputs = predict(network, examples.snapshot, examples.validation)
        validation |= _read(outputs, tasks, largest)
        test |= _read(predict(network, fold.test[0], fold.tested), tasks, largest)
    return Predictions(
        validation=beside(fold.labels, examples.validation, validation),
        test=beside(fold.test[1], fold.tested, test),
        sources=str(recipe.sources),
        curves=curves,
    )


def _read(outputs: np.ndarray, tasks: Sequence[Task], largest: float) -> Mapping[str, np.ndarray]:
    predicted = {}
    for task, output in zip(tasks, outputs.T, strict=True):
        if task == "churn":
            predicted["churn_probability"] = expit(output)
        else:
            # An exponential can run away, so it stops at the largest payment seen in training.
            predicted["expected_payment"] = np.expm1(output.clip(0, np.log1p(largest)))
    return predicted
