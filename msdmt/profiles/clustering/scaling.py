"""Feature scaling: a log transform, then axes weighted by their split-half reliability.

Rates are skewed, and their noise grows with their size; a logarithm evens that out. Much of what
is left is still noise, and z-scores would give it full weight. So each player's sessions are split
in two, and the axes are those along which players differ more from each other than from their
own other half (as in linear discriminant analysis, with each player as a class).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, sparse

from msdmt.patterns.counting import count_patterns
from msdmt.patterns.sequences import Pattern, Sequences, offsets

FEWEST_PLAYERS = 30
KNEE = 0.25  # times per session; part of the saved format
RIDGE = 0.1
MIN_RELIABILITY = 0.01


@dataclass(frozen=True)
class SessionCounts:
    """Pattern counts session by session, for a sample of players."""

    counts: np.ndarray
    """[sessions, patterns]"""
    lengths: np.ndarray
    n_sequences: np.ndarray

    @classmethod
    def of(cls, sample: Sequences, patterns: list[Pattern], gap: int) -> "SessionCounts":
        each_alone = replace(sample, n_sequences=np.ones_like(sample.lengths))
        return cls(count_patterns(each_alone, patterns, gap), sample.lengths, sample.n_sequences)

    def rates(self) -> np.ndarray:
        return self._mean(np.ones(len(self.lengths)))

    def halves(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Rates in alternate sessions, of the players with several; None if there are few."""
        several = self.n_sequences > 1
        if several.sum() < FEWEST_PLAYERS:
            return None
        odd = np.arange(len(self.lengths)) % 2
        return self._mean(odd)[several], self._mean(1 - odd)[several]

    def shuffled(self, rng: np.random.Generator) -> "SessionCounts":
        """A null model with no styles: sessions of equal length are permuted among players."""
        mixed = np.lexsort((rng.random(len(self.lengths)), self.lengths))
        counts = np.empty_like(self.counts)
        counts[np.argsort(self.lengths, kind="stable")] = self.counts[mixed]
        return SessionCounts(counts, self.lengths, self.n_sequences)

    def _mean(self, weights: np.ndarray) -> np.ndarray:
        own = sparse.csr_array((weights, np.arange(len(weights)), offsets(self.n_sequences)))
        return own @ self.counts / np.maximum(own.sum(axis=1), 1)[:, None]


def fit_axes(counts: SessionCounts) -> np.ndarray:
    """[patterns, axes]. With one session a player, noise cannot be measured: the identity."""
    identity = np.eye(counts.counts.shape[1])
    halves = counts.halves()
    if halves is None or not len(identity):
        return identity
    noise = np.cov(compress(halves[0]) - compress(halves[1]), rowvar=False) / 4
    whole = np.cov(compress(counts.rates()[counts.n_sequences > 1]), rowvar=False)
    ridge = identity * max(RIDGE * np.trace(noise * identity) / len(identity), 1e-6)
    ratios, axes = linalg.eigh(whole + ridge, noise + ridge)
    reliability = np.maximum(1 - 1 / ratios, MIN_RELIABILITY)
    # Damped, or clustering would keep splitting the strongest axis and miss small groups.
    return axes * reliability**2 / np.maximum(ratios, 1) ** 0.25


def compress(rates: np.ndarray) -> np.ndarray:
    """Linear for rare patterns, so that one chance occurrence counts for little; then a log."""
    return np.log1p(rates / KNEE)


def project(rates: np.ndarray, axes: np.ndarray) -> np.ndarray:
    return compress(rates) @ axes
