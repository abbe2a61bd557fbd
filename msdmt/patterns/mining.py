"""Frequent sequential patterns: exactly those of CM-SPAM, grown one step at a time.

Each place where a pattern ends is one integer, `pattern << bits | position`. Sorting these
brings a pattern's places together, sequence by sequence, so support is a count of changes.
"""

from fractions import Fraction
from itertools import count
from math import ceil

import numpy as np

from msdmt.data.codes import changes
from msdmt.errors import InputError
from msdmt.patterns.sequences import Pattern, Sequences, following, offsets
from msdmt.patterns.settings import Mining

MOST_PATTERNS = 50_000
MOST_STEPS = 400
MOST_PLACES = 60_000_000
"""Candidate places held at once, or four per step of the input if that is more."""
SAMPLE_STEPS = 1_000_000


def mine(sequences: Sequences, settings: Mining) -> dict[Pattern, int]:
    """Each frequent pattern with the number of sequences that hold it, shortest first."""
    needed = threshold(settings.min_support, int(np.count_nonzero(sequences.lengths)))
    names = sequences.names
    parts = [_Places(part) for _, part in sequences.parts() if len(part.steps)]
    found: dict[Pattern, int] = {}
    level: list[Pattern] = [()]
    total = 0
    for length in count(1):
        keys, supports = _frequent(parts, needed)
        if not len(keys):
            break
        total += len(keys)
        if total > MOST_PATTERNS:
            raise _explosion(f"More than {MOST_PATTERNS:,} patterns are frequent", needed, length)
        level = [(*level[key // len(names)], names[key % len(names)]) for key in keys.tolist()]
        if length > MOST_STEPS:
            raise InputError(
                f"Frequent patterns pass the limit of {MOST_STEPS} steps; one ends in "
                f"{level[0][-1]!r}. Set activities.collapse_repeats to count a run of one event "
                "once, or set mining.max_length."
            )
        if length >= settings.min_length:
            found.update(zip(level, supports.tolist(), strict=True))
        if length == settings.max_length:
            break
        parts = [part for part in parts if part.keep(keys)]
        room = max(MOST_PLACES, 4 * len(sequences.steps))
        if settings.gap and sum(part.ways(settings.gap) for part in parts) > room:
            raise _explosion(f"Patterns match in more than {room:,} places", needed, length + 1)
        for part in parts:
            part.grow(settings.gap)
    return found


def commonest(sequences: Sequences, among: np.ndarray, most: int, max_length: int) -> list[Pattern]:
    """The commonest adjacent patterns in a sample of the players in a mask. Never refuses."""
    order = np.random.default_rng(0).permutation(np.flatnonzero(among))
    sampled = np.zeros(len(among), bool)
    sampled[order[offsets(sequences.sizes[order])[:-1] < SAMPLE_STEPS]] = True
    sample = sequences.take(sampled)
    # A sequence holds at most one pattern per step and length, which bounds the frequent ones.
    mean_length = len(sample.steps) / max(1, int(np.count_nonzero(sample.lengths)))
    support = min(1.0, max(Mining().min_support, mean_length * max_length / MOST_PATTERNS))
    found = mine(sample, Mining(min_support=support, max_length=max_length))
    return sorted(found, key=lambda pattern: (-found[pattern], pattern))[:most]


def threshold(share: float, sequences: int) -> int:
    """The least support. The share is read as a decimal, so that 0.07 of 100 is 7."""
    return max(1, ceil(Fraction(str(share)) * sequences))


def _frequent(parts: list["_Places"], needed: int) -> tuple[np.ndarray, np.ndarray]:
    tallies = np.hstack([np.empty((2, 0), np.int64), *(part.tally for part in parts)])
    keys, inverse = np.unique(tallies[0], return_inverse=True)
    supports = np.bincount(inverse, tallies[1]).astype(np.int64)
    return keys[supports >= needed], supports[supports >= needed]


def _explosion(problem: str, needed: int, length: int) -> InputError:
    return InputError(
        f"{problem}, which is the limit, when a pattern needs to be in {needed:,} of the "
        f"sessions. Raise mining.min_support, lower mining.gap, or set mining.max_length "
        f"to {max(length - 1, 1)} or less."
    )


class _Places:
    """Where this level's candidates end in one part. A candidate's key is `parent, step`."""

    def __init__(self, part: Sequences) -> None:
        self.steps, self.lasts, self.width = part.steps, part.lasts(), len(part.names)
        self.bits = len(part.steps).bit_length()
        self._hold(np.zeros(len(part.steps), np.uint8), np.arange(len(part.steps)), gap=0)

    def _hold(self, parents: np.ndarray, ends: np.ndarray, gap: int) -> None:
        """Sort the places, in 32 bits when they fit, and tally the candidates."""
        narrow = (int(parents.max(initial=0)) + 1) * self.width << self.bits < 1 << 32
        places: np.ndarray = parents.astype(np.uint32 if narrow else np.int64)
        places *= self.width
        places += self.steps.take(ends)
        places <<= self.bits
        places |= ends.astype(places.dtype)
        places.sort()
        if gap:
            places = places[changes(places)]
        keys = places >> self.bits
        self.ends = (places & ((1 << self.bits) - 1)).astype(np.int32)
        first = changes(keys)
        starts = np.flatnonzero(first)
        self.runs = np.diff(starts, append=len(keys))
        first |= changes(self.lasts.take(self.ends))
        self.tally = np.array([keys[starts], np.add.reduceat(first, starts, dtype=np.int32)], int)
        """The candidates seen here, and the number of sequences that hold each."""

    def keep(self, frequent: np.ndarray) -> bool:
        """Drop infrequent candidates and number the rest. False if none is left here."""
        numbers = np.searchsorted(frequent, self.tally[0])
        kept = frequent.take(numbers, mode="clip") == self.tally[0]
        self.ends = self.ends[np.repeat(kept, self.runs)]
        self.numbers, self.runs = numbers[kept].astype(np.int32), self.runs[kept]
        return bool(kept.any())

    def ways(self, gap: int) -> int:
        return int(np.minimum(self.lasts[self.ends] - self.ends, gap + 1).sum())

    def grow(self, gap: int) -> None:
        which, ends = following(self.ends, self.lasts, gap)
        self._hold(np.repeat(self.numbers, self.runs).take(which), ends, gap)
