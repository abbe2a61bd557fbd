"""What every row's method does: fit on a training set, predict, save and load."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol, Self

import numpy as np
import polars as pl

from msdmt.data.snapshot import Snapshot
from msdmt.features.names import Columns
from msdmt.forecast.predictions import Curves
from msdmt.forecast.settings import Recipe
from msdmt.forecast.training_set import TrainingSet
from msdmt.model.space import Hyperparameters

Files = Mapping[str, bytes]
OnEpoch = Callable[[str, tuple[int, float, float]], None]
"""Takes a network's name, then the epoch, its training loss and its validation loss."""


@dataclass(frozen=True)
class FitContext:
    """Everything that a fit depends on, besides the data."""

    recipe: Recipe
    settings: Hyperparameters = field(default_factory=Hyperparameters)
    seed: int = 0
    device: str = "cpu"
    base: "Method | None" = None
    """The row that this one builds on, if that has been fitted on the same training set."""
    on_epoch: OnEpoch = lambda network, epoch: None


@dataclass(frozen=True)
class Summary:
    """What a report can show of a fitted method. Both are by part of the model."""

    importance: dict[str, dict[str, float]] = field(default_factory=dict)
    """Feature importance: each feature's share."""
    weights: dict[str, dict[str, float]] = field(default_factory=dict)
    """Each member's weight in a blend."""


class Method(Protocol):
    """Inherit from it for the defaults after `load`, which are optional."""

    @classmethod
    def fit(cls, training: TrainingSet, context: FitContext) -> "Method":
        """Learn from the rows outside `training.validation`. Those inside may stop or weigh it."""

    def predict(self, snapshot: Snapshot, rows: np.ndarray) -> Columns:
        """For the players in the mask `rows`: those that it has learned of `churn_probability`,
        `pay_probability` and `expected_payment`. `snapshot.history` needs a `history` row.
        """

    @property
    def sources(self) -> str:
        """What it reads, in words."""

    def save(self) -> Files:
        """Its files: no pickles, and each name starts with `parts`, `network` or `trees`."""

    @classmethod
    def load(cls, files: Files) -> Self: ...

    @property
    def curves(self) -> Curves:
        """The learning curves of a method that was just fitted."""
        return {}

    def inputs(self, snapshot: Snapshot) -> Columns:
        """The tabular features in which to look for drift."""
        return snapshot.history

    def explain(self, snapshot: Snapshot) -> dict[str, pl.Series]:
        """Each player's reasons in words, by task."""
        return {}

    def summary(self) -> Summary:
        return Summary()
