"""Fitting one row of the paper's tables on one split."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.special import expit

from msdmt.data.snapshot import Snapshot
from msdmt.data.splits import Split
from msdmt.errors import InputError
from msdmt.forecast.fit import Fit, beside
from msdmt.forecast.rows import Recipe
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
        targets = labels.select(pl.col("churned", "payment").cast(pl.Float32).fill_null(0))
        return cls(
            Examples(snapshot, targets.to_numpy(writable=True), validation), labels, test, tested
        )

    def can_learn(self, task: Task) -> bool:
        churned, paid = self.examples.targets[~self.examples.validation].T
        return bool(0 < churned.mean() < 1 if task == "churn" else paid.any())


def fit_recipe(
    fold: Fold,
    recipe: Recipe,
    network: NetworkSettings,
    training: TrainingSettings,
    seed: int = 0,
    device: str = "cpu",
    on_epoch: Callable[[Epoch], None] = lambda epoch: None,
) -> Fit:
    examples, validation, test, curves = fold.examples, {}, {}, {}
    largest = float(examples.targets[~examples.validation, 1].max())
    for wanted in recipe.networks:
        if not (tasks := tuple(filter(fold.can_learn, wanted))):
            continue
        objective = PaperObjective(tasks, training.churn_weight)
        model, curve = train(
            examples, recipe.sources, objective, network, training, seed, device, on_epoch
        )
        curves["+".join(tasks)] = [(*epoch,) for epoch in curve]
        validation |= _read(predict(model, examples.snapshot, examples.validation), tasks, largest)
        test |= _read(predict(model, fold.test[0], fold.tested), tasks, largest)
    return Fit(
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
