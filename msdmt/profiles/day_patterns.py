"""Adjacent patterns in a snapshot's days, as features for forecasts."""

from collections.abc import Sequence

import numpy as np

from msdmt.data.snapshot import Snapshot
from msdmt.profiles.counting import count_patterns
from msdmt.profiles.mining import MOST_PATTERNS, mine
from msdmt.profiles.sequences import Pattern, Sequences
from msdmt.profiles.settings import Mining

SAMPLE_EVENTS = 1_000_000
MIN_SUPPORT = 0.01


def mine_day_patterns(
    snapshot: Snapshot, training: np.ndarray, most: int = 200, max_length: int = 3
) -> list[Pattern]:
    """The patterns on the most days of the players where the mask `training` is true.

    Only a sample of those players is read. Unlike `mine`, this never refuses.
    """
    days = _days(snapshot)
    order = np.random.default_rng(0).permutation(np.flatnonzero(training))
    before = np.cumsum(days.sizes[order]) - days.sizes[order]
    sampled = np.zeros(len(training), bool)
    sampled[order[before < SAMPLE_EVENTS]] = True
    days = days.take(sampled)
    # A day holds at most one pattern per event and length, which bounds how many are frequent.
    mean_length = len(days.steps) / max(1, np.count_nonzero(days.lengths))
    support = min(1.0, max(MIN_SUPPORT, mean_length * max_length / MOST_PATTERNS))
    found = mine(days, Mining(min_support=support, max_length=max_length))
    return sorted(found, key=lambda pattern: (-found[pattern], pattern))[:most]


def count_day_patterns(snapshot: Snapshot, patterns: Sequence[Sequence[str]]) -> np.ndarray:
    """float32 [players, patterns]: occurrences in the window. None crosses from day to day."""
    return count_patterns(_days(snapshot), [tuple(pattern) for pattern in patterns])


def _days(snapshot: Snapshot) -> Sequences:
    players, days = snapshot.day_lengths.shape
    lengths = np.ravel(snapshot.day_lengths)
    return Sequences(snapshot.event_names, snapshot.events, lengths, np.full(players, days))
