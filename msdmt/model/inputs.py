"""A snapshot as the network reads it: scaled, tokenised and cut into mini-batches."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from msdmt.data.snapshot import Snapshot
from msdmt.model.settings import Sources


@dataclass(frozen=True)
class Batch:
    portrait: np.ndarray
    tokens: np.ndarray
    """Every event of these players, day after day, with no padding."""
    day_lengths: np.ndarray
    identities: np.ndarray


@dataclass(frozen=True)
class Inputs:
    portrait: np.ndarray
    events: np.ndarray
    token_of: np.ndarray
    """The token of each of the snapshot's event codes."""
    starts: np.ndarray
    """Where each player's events begin, and where the last one's end."""
    day_lengths: np.ndarray
    identities: np.ndarray
    graph: sparse.csr_array | None

    def __len__(self) -> int:
        return len(self.day_lengths)

    def batch(self, rows: np.ndarray) -> Batch:
        played = rows[self.starts[rows] < self.starts[rows + 1]]
        events = [self.events[self.starts[row] : self.starts[row + 1]] for row in played]
        tokens = self.token_of.take(np.concatenate(events or [self.events[:0]]))
        return Batch(self.portrait[rows], tokens, self.day_lengths[rows], self.identities[rows])


@dataclass(frozen=True)
class Preprocessor:
    """What is learned from training players before the network is. Plain lists, to save as JSON.

    Token 0 stands for every event outside `vocabulary`, identity 0 for everyone outside `players`.
    """

    mean: list[float]
    scale: list[float]
    vocabulary: list[str]
    players: list[str]

    @classmethod
    def fit(cls, snapshot: Snapshot, training: np.ndarray, sources: Sources, limit: int) -> Self:
        mean, scale = _moments(snapshot.portrait[training]) if sources.portrait else ([], [])
        vocabulary = snapshot.commonest_events(training, limit) if sources.behavior else []
        players = sorted(set(snapshot.players)) if sources.graph_only else []
        return cls(mean, scale, vocabulary, players)

    def apply(self, snapshot: Snapshot, sources: Sources) -> Inputs:
        portrait = _squash(snapshot.portrait[:, :, : len(self.mean)])
        portrait -= np.array(self.mean, np.float32)
        portrait *= np.array(self.scale, np.float32)
        day_lengths = np.where(bool(sources.behavior), snapshot.day_lengths, 0)
        return Inputs(
            portrait=np.nan_to_num(portrait.clip(-10, 10, out=portrait), copy=False),
            events=np.asarray(snapshot.events),
            token_of=_number(snapshot.event_names, self.vocabulary).astype(np.uint16),
            starts=np.concatenate([[0], day_lengths.sum(axis=1).cumsum()]),
            day_lengths=day_lengths,
            identities=_number(snapshot.players, self.players),
            graph=snapshot.graphs[sources.relation] if sources.relation else None,
        )


def _squash(values: np.ndarray) -> np.ndarray:
    """Counts and money are heavy-tailed, and may be negative."""
    squashed = np.log1p(np.abs(np.asarray(values, np.float32)))
    return np.copysign(squashed, values, out=squashed)


def _moments(portrait: np.ndarray) -> tuple[list[float], list[float]]:
    values = _squash(portrait).reshape(-1, portrait.shape[2])
    known = np.isfinite(values)
    count = known.sum(axis=0).clip(min=1)
    mean = values.sum(axis=0, where=known, dtype=np.float64) / count
    values -= mean.astype(np.float32)
    spread = np.sqrt(np.square(values).sum(axis=0, where=known, dtype=np.float64) / count)
    # A feature that never varied in training says nothing, whatever it does later.
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-6)
    return mean.tolist(), scale.tolist()


def _number(names: list[str], known: list[str]) -> np.ndarray:
    numbers = {name: number for number, name in enumerate(known, start=1)}
    return np.array([numbers.get(name, 0) for name in names], np.int64)
