"""Paired bootstrap intervals for the differences between methods in a task's headline metric.

Players are resampled, not seeds: seeds share their players, so more seeds cannot make a small
game's result certain. AUC and squared error are both means of a term per player, so a resample is
a weighted sum of the players' influence values, and needs no sorting.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.stats import rankdata

from msdmt.forecast.metrics import task_columns
from msdmt.forecast.predictions import Interval
from msdmt.model.tasks import Task

RESAMPLES = 1000


class Influence(NamedTuple):
    """A metric and its per-player influence values."""

    players: pl.Series
    metric: float
    values: np.ndarray


class Resampled(NamedTuple):
    """A method's metric, and its value in each of the resamples that all methods share."""

    value: float
    draws: np.ndarray

    def minus(self, other: "Resampled") -> Interval:
        """The difference, with its 95% interval."""
        low, high = np.percentile(self.draws - other.draws, [2.5, 97.5])
        return Interval(self.value - other.value, float(low), float(high))


def _auc_terms(positive: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """DeLong's placement values, whose mean in either class is the AUC, and each class's size."""
    others_below = rankdata(score)
    for group in (positive, ~positive):
        others_below[group] -= rankdata(score[group])
    sizes = np.where(positive, positive.sum(), (~positive).sum())
    share = others_below / (len(score) - sizes)
    return np.where(positive, share, 1 - share), sizes


# Per headline metric: each player's term with the size of its mean, and the power of that mean.
_TERMS = {
    "auc": (_auc_terms, 1.0),
    "rmse": (lambda actual, predicted: ((predicted - actual) ** 2, len(actual)), 0.5),
}


def influences(tables: Sequence[pl.DataFrame], task: Task) -> list[Influence]:
    """One for each table whose labels define the headline metric. RMSE is still squared here."""
    found = []
    for table in tables:
        if (columns := task_columns(table, task)) and task.learnable(columns[0]):
            terms, sizes = _TERMS[task.headline][0](*columns)
            found.append(Influence(table["player"], terms.mean(), (terms - terms.mean()) / sizes))
    return found


def resample(tables: Mapping[str, Sequence[pl.DataFrame]], task: Task) -> dict[str, Resampled]:
    """Each method's headline metric over its tables, one a seed, where it is defined."""
    scored = {name: influences(seeds, task) for name, seeds in tables.items()}
    if not (most := max(map(len, scored.values()), default=0)):
        return {}
    # A mean over other seeds is not comparable.
    scored = {name: seeds for name, seeds in scored.items() if len(seeds) == most}
    players = pl.concat(seed.players for seeds in scored.values() for seed in seeds).unique().sort()
    numbered = pl.Enum(players)
    influence = np.zeros((len(players), len(scored)), np.float32)
    for column, seeds in enumerate(scored.values()):
        for seed in seeds:
            rows = seed.players.cast(numbered).to_physical().to_numpy()
            influence[:, column] += np.bincount(rows, seed.values, len(players)) / most
    means = [fmean(seed.metric for seed in seeds) for seeds in scored.values()]
    power = _TERMS[task.headline][1]
    return {
        name: Resampled(mean**power, (mean + shift).clip(min=0) ** power)
        for name, mean, shift in zip(scored, means, _shifts(influence).T, strict=True)
    }


def _shifts(influence: np.ndarray) -> np.ndarray:
    """[resamples, methods]: the summed influence of players drawn with replacement."""
    rng, players = np.random.default_rng(0), len(influence)
    samples = (rng.integers(players, size=players) for _ in range(RESAMPLES))
    counts = (np.bincount(sample, minlength=players).astype(np.float32) for sample in samples)
    return np.array([count @ influence for count in counts], np.float64)
