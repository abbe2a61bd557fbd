"""The space that players are clustered in.

Rates are skewed, and their noise grows with their size; a logarithm evens that out. Much of what
is left is still luck, and z-scores would weigh it like habit. So each player's sessions are split
in two, and the axes are those along which players differ more from each other than from their
own other half, each weighted by how much of its variance is habit.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from msdmt.patterns.sequences import offsets

FEWEST_PLAYERS = 30
KNEE = 0.25  # times per session; part of the saved format
RIDGE = 0.1
LEAST_HABIT = 0.01


@dataclass(frozen=True)
class Habits:
    """Pattern counts session by session, for a sample of players."""

    counts: np.ndarray
    """[sessions, patterns]"""
    lengths: np.ndarray
    held: np.ndarray

    def rates(self) -> np.ndarray:
        return self._mean(np.ones(len(self.lengths)))

    def halves(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Rates in alternate sessions, of the players with several; None if there are few."""
        several = self.held > 1
        if several.sum() < FEWEST_PLAYERS:
            return None
        odd = np.arange(len(self.lengths)) % 2
        return self._mean(odd)[several], self._mean(1 - odd)[several]

    def shuffled(self, rng: np.random.Generator) -> "Habits":
        """A game with no styles: sessions of equal length change hands at random."""
        mixed = np.lexsort((rng.random(len(self.lengths)), self.lengths))
        counts = np.empty_like(self.counts)
        counts[np.argsort(self.lengths, kind="stable")] = self.counts[mixed]
        return Habits(counts, self.lengths, self.held)

    def _mean(self, weights: np.ndarray) -> np.ndarray:
        own = sparse.csr_array((weights, np.arange(len(weights)), offsets(self.held)))
        return own @ self.counts / np.maximum(own.sum(axis=1), 1)[:, None]


def fit_axes(habits: Habits) -> np.ndarray:
    """[patterns, axes]. With one session a player, habit cannot be told from luck: no change."""
    identity = np.eye(habits.counts.shape[1])
    halves = habits.halves()
    if halves is None or not len(identity):
        return identity
    luck = np.cov(compress(halves[0]) - compress(halves[1]), rowvar=False) / 4
    whole = np.cov(compress(habits.rates()[habits.held > 1]), rowvar=False)
    ridge = identity * max(RIDGE * np.trace(luck * identity) / len(identity), 1e-6)
    ratios, axes = linalg.eigh(whole + ridge, luck + ridge)
    habit = np.maximum(1 - 1 / ratios, LEAST_HABIT)
    # Damped, or the strongest axis would be cut again and again before a small group is seen.
    return axes * habit**2 / np.maximum(ratios, 1) ** 0.25


def compress(rates: np.ndarray) -> np.ndarray:
    """Linear for rare patterns, so that one lucky occurrence counts for little; then a log."""
    return np.log1p(rates / KNEE)


def place(rates: np.ndarray, axes: np.ndarray) -> np.ndarray:
    return compress(rates) @ axes
