"""Adjacent patterns in a snapshot's days, as features for forecasts."""

from collections.abc import Sequence

import numpy as np

from msdmt.data.snapshot import Snapshot
from msdmt.patterns.counting import count_patterns
from msdmt.patterns.mining import commonest
from msdmt.patterns.sequences import Pattern, Sequences


def mine_day_patterns(
    snapshot: Snapshot, training: np.ndarray, most: int = 200, max_length: int = 3
) -> list[Pattern]:
    """The patterns on the most days of the players where the mask `training` is true."""
    return commonest(_days(snapshot), training, most, max_length)


def count_day_patterns(snapshot: Snapshot, patterns: Sequence[Sequence[str]]) -> np.ndarray:
    """float32 [players, patterns]: occurrences in the window. None crosses from day to day."""
    return count_patterns(_days(snapshot), [tuple(pattern) for pattern in patterns])


def _days(snapshot: Snapshot) -> Sequences:
    players, days = snapshot.day_lengths.shape
    lengths = np.ravel(snapshot.day_lengths)
    return Sequences(snapshot.event_names, snapshot.events, lengths, np.full(players, days))
