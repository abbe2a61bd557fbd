"""Paired bootstrap intervals for the differences between methods.

Players are resampled, not seeds: seeds share their players, so more seeds cannot make a small
game's result certain. AUC and squared error are both means of a term per player (for AUC, the
share of the other class that the player is rightly ordered against), so a resample is a weighted
sum of those terms and needs no sorting.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from msdmt.forecast.metrics import midranks
from msdmt.forecast.predictions import Interval

RESAMPLES = 1000
_CELLS = 1 << 22

Terms = tuple[float, np.ndarray]
"""A score, and how far counting each player once more would move it."""


@dataclass(frozen=True)
class Resampled:
    """A method's score, and its score in each of the resamples that all methods share."""

    value: float
    draws: np.ndarray

    def minus(self, other: "Resampled") -> Interval:
        """The difference, with its 95% interval."""
        low, high = np.percentile(self.draws - other.draws, [2.5, 97.5])
        return Interval(self.value - other.value, float(low), float(high))

    def root(self) -> "Resampled":
        return Resampled(self.value**0.5, np.sqrt(self.draws.clip(min=0)))


def auc_terms(table: pl.DataFrame) -> Terms | None:
    if "churn_probability" not in table or table["churned"].n_unique() < 2:
        return None
    churned, chance = table["churned"].to_numpy(), table["churn_probability"].to_numpy()
    ranks, churners, stayers = midranks(chance), churned.sum(), (~churned).sum()
    right = np.empty(len(table))
    right[churned] = (ranks[churned] - midranks(chance[churned])) / stayers
    right[~churned] = 1 - (ranks[~churned] - midranks(chance[~churned])) / churners
    score = float(right[churned].mean())
    return score, (right - score) / np.where(churned, churners, stayers)


def squared_error_terms(table: pl.DataFrame) -> Terms | None:
    if "expected_payment" not in table or not (table["payment"] > 0).any():
        return None
    errors = (table["expected_payment"] - table["payment"]).to_numpy() ** 2
    return float(errors.mean()), (errors - errors.mean()) / len(errors)


def resample(
    tables: Mapping[str, Sequence[pl.DataFrame]], terms_of: Callable[[pl.DataFrame], Terms | None]
) -> dict[str, Resampled]:
    """Each method's mean score over its tables, one a seed. Methods with no score are left out."""
    scored = {
        name: found
        for name, seeds in tables.items()
        if (found := [(table["player"], terms) for table in seeds if (terms := terms_of(table))])
    }
    if not scored:
        return {}
    most = max(map(len, scored.values()))  # a mean over other seeds is not comparable
    scored = {name: seeds for name, seeds in scored.items() if len(seeds) == most}
    players = pl.concat(ids for seeds in scored.values() for ids, _ in seeds).unique().sort()
    numbered = pl.Enum(players)
    pulls = np.zeros((len(players), len(scored)), np.float32)
    for column, seeds in enumerate(scored.values()):
        for ids, (_, pull) in seeds:
            rows = ids.cast(numbered).to_physical().to_numpy()
            pulls[:, column] += np.bincount(rows, pull, len(players)) / len(seeds)
    moves = _moves(pulls)
    means = [float(np.mean([score for _, (score, _) in seeds])) for seeds in scored.values()]
    return {
        name: Resampled(mean, mean + move)
        for name, mean, move in zip(scored, means, moves.T, strict=True)
    }


def _moves(pulls: np.ndarray) -> np.ndarray:
    """[resamples, methods]: the sum of the pulls of players drawn with replacement."""
    rng, players, moves = np.random.default_rng(0), len(pulls), []
    at_once = max(1, _CELLS // players)
    for start in range(0, RESAMPLES, at_once):
        counts = [
            np.bincount(rng.integers(players, size=players), minlength=players)
            for _ in range(min(at_once, RESAMPLES - start))
        ]
        moves.append(np.array(counts, np.float32) @ pulls)
    return np.concatenate(moves).astype(np.float64)
