"""Players' sequences of steps, packed end to end."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

Pattern = tuple[str, ...]
"""Steps by name, so that a pattern means the same in any period."""

ARROW = " > "
PART_STEPS = 1 << 17  # arrays of this length stay in the processor's cache


@dataclass(frozen=True)
class Sequences:
    names: list[str]
    steps: np.ndarray
    """Indices into `names`, ordered by player, sequence and time."""
    lengths: np.ndarray
    """How many steps each sequence holds."""
    n_sequences: np.ndarray
    """The number of sequences of each player."""

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many steps each player holds."""
        return totals(self.lengths, self.n_sequences)

    def owners(self) -> np.ndarray:
        """For each step, its player."""
        return np.repeat(np.arange(len(self.n_sequences)), self.sizes)

    def lasts(self) -> np.ndarray:
        """For each step, the position of the last step of its sequence."""
        return np.repeat(np.cumsum(self.lengths, dtype=np.int32) - 1, self.lengths)

    def renamed(self, names: list[str]) -> "Sequences":
        """With a new name for each old one. Steps that get the same name become alike."""
        merged, codes = np.unique(np.array(names, object), return_inverse=True)
        steps = codes.astype(self.steps.dtype)[self.steps]
        return Sequences(merged.tolist(), steps, self.lengths, self.n_sequences)

    def take(self, players: np.ndarray) -> "Sequences":
        """The players where the mask is true."""
        return Sequences(
            self.names,
            self.steps[np.repeat(players, self.sizes)],
            self.lengths[np.repeat(players, self.n_sequences)],
            self.n_sequences[players],
        )

    def parts(self, most_players: int = PART_STEPS) -> Iterator[tuple[slice, "Sequences"]]:
        """Runs of whole players, small enough that work on one needs little memory."""
        sequence_at, step_at = offsets(self.n_sequences), offsets(self.sizes)
        start = 0
        while start < len(self.n_sequences):
            filled = int(np.searchsorted(step_at, step_at[start] + PART_STEPS))
            stop = min(filled, start + most_players, len(self.n_sequences))
            steps = np.asarray(self.steps[step_at[start] : step_at[stop]])
            lengths = self.lengths[sequence_at[start] : sequence_at[stop]]
            yield (
                slice(start, stop),
                Sequences(self.names, steps, lengths, self.n_sequences[start:stop]),
            )
            start = stop


def offsets(lengths: np.ndarray) -> np.ndarray:
    """Where each run starts, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def totals(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The sum of each run of whole numbers; runs may be empty."""
    return np.diff(offsets(values)[offsets(lengths)])


def following(ends: np.ndarray, lasts: np.ndarray, gap: int) -> tuple[np.ndarray, np.ndarray]:
    """Every way to go one step on from the positions `ends`: which of them, and to where."""
    if not gap:
        which = np.flatnonzero(ends < lasts.take(ends))
        return which, ends.take(which) + 1
    ways = np.minimum(lasts[ends] - ends, gap + 1)
    which = np.repeat(np.arange(len(ends)), ways)
    return which, np.arange(len(which)) + (ends + 1 - offsets(ways)[:-1])[which]
