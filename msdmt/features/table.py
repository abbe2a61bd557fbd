"""The feature table: a row per player, from history, portrait, event patterns and neighbours.

Training and scoring both call `with_history`, then `Features.table`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from msdmt.data.logs import Logs
from msdmt.data.snapshot import Snapshot, latest
from msdmt.features.day_patterns import count_day_patterns, mine_day_patterns
from msdmt.features.history import history_features, ratio
from msdmt.features.names import (
    ACTIVE_DAYS,
    LAST_SPEND,
    PATTERN,
    PORTRAIT,
    RECENCY,
    RECORD,
    TENURE,
    TOTAL_SPEND,
    Columns,
)
from msdmt.features.whales import Tail

MOST_EVENTS = 100
MOST_PATTERNS = 100
_SHARED = (
    RECENCY,
    ACTIVE_DAYS,
    TENURE,
    "share of days active, lately over usual",
    LAST_SPEND,
    TOTAL_SPEND,
)


_TABLES: WeakKeyDictionary[Snapshot, tuple["Features", np.ndarray]] = WeakKeyDictionary()
"""Each snapshot's latest table, which fitting, predicting and explaining all ask for."""


def with_history(logs: Logs, cutoff: date, snapshot: Snapshot) -> Snapshot:
    """The snapshot with the features that need no fitting, and depend on no other player."""
    columns = history_features(logs, cutoff, snapshot.players)
    columns |= _portrait(snapshot, logs.portrait_features)
    return replace(snapshot, history={name: c.astype(np.float32) for name, c in columns.items()})


@dataclass(frozen=True)
class Features:
    """Which columns the table has. Plain lists, to save as JSON."""

    names: list[str]
    patterns: list[list[str]]
    """Common events and runs of events, whose rates are the last columns."""
    tail: Tail | None = None
    """Without one, every amount is taken as it is."""

    @classmethod
    def fit(cls, snapshot: Snapshot, training: np.ndarray, tail: Tail | None = None) -> Self:
        """Patterns come from the players where the mask `training` is true."""
        events = snapshot.commonest_events(training, MOST_EVENTS)
        patterns = []
        if len(events) > 1:
            mined = mine_day_patterns(snapshot, training, MOST_PATTERNS)
            patterns = [[event] for event in events] + [list(run) for run in mined if len(run) > 1]
        own = [name for name in snapshot.history if name not in RECORD]
        neighbours = _neighbours(snapshot, snapshot.history)
        return cls([*own, *neighbours, *map(_rate_name, patterns)], patterns, tail)

    def table(self, snapshot: Snapshot) -> np.ndarray:
        """float32 [players, names]; NaN where unknown. It is shared, so copy it to change it."""
        if snapshot not in _TABLES or _TABLES[snapshot][0] is not self:
            own = self.tail.capped(snapshot.history) if self.tail else snapshot.history
            columns = own | _neighbours(snapshot, own) | _pattern_rates(snapshot, self.patterns)
            table = np.stack([columns[name] for name in self.names], axis=1, dtype=np.float32)
            table[np.isinf(table)] = np.nan
            _TABLES[snapshot] = self, table
        return _TABLES[snapshot][1]

    def stacked(self, snapshots: Sequence[Snapshot]) -> np.ndarray:
        """The snapshots' tables one after another. Each is kept as a view, to save memory."""
        ends = np.cumsum([len(snapshot.players) for snapshot in snapshots])
        values = np.empty((ends[-1], len(self.names)), np.float32)
        for snapshot, view in zip(snapshots, np.split(values, ends[:-1]), strict=True):
            view[:] = self.table(snapshot)
            _TABLES[snapshot] = self, view
        return values


def _portrait(snapshot: Snapshot, names: list[str]) -> Columns:
    """The user's own daily columns, which are the snapshot's last."""
    columns = {}
    time = np.arange(snapshot.portrait.shape[1], dtype=np.float32)
    for number, name in enumerate(names, start=len(snapshot.features) - len(names)):
        values = np.array(snapshot.portrait[:, :, number], np.float64)
        known = np.isfinite(values)
        values[~known] = 0
        count = known.sum(axis=1)
        mean = ratio(values.sum(axis=1), count)
        elapsed = known * (time - ratio(known @ time, count)[:, None])
        slope = ratio((elapsed * values).sum(axis=1), (elapsed**2).sum(axis=1))
        size = ratio(np.abs(values).sum(axis=1), count)
        columns[f"{PORTRAIT}{name} (mean)"] = mean
        columns[f"{PORTRAIT}{name} (latest)"] = latest(snapshot.portrait[:, :, number])
        columns[f"{PORTRAIT}{name} (daily growth)"] = ratio(slope, size)
    return columns


def _pattern_rates(snapshot: Snapshot, patterns: Sequence[Sequence[str]]) -> Columns:
    if not patterns:
        return {}
    events = snapshot.day_lengths.sum(axis=1, keepdims=True)
    rates = count_day_patterns(snapshot, patterns)
    rates *= ratio(np.array(100), events)
    return dict(zip(map(_rate_name, patterns), rates.T, strict=True))


def _rate_name(pattern: Sequence[str]) -> str:
    return " > ".join(map(repr, pattern)) + PATTERN


def _neighbours(snapshot: Snapshot, own: Columns) -> Columns:
    shared = [name for name in _SHARED if name in own]
    values = np.nan_to_num(np.stack([own[name] for name in shared], axis=1))
    columns = {}
    for relation, graph in snapshot.graphs.items():
        if snapshot.held_out is not None:  # training counted no ties to these players
            graph = graph.multiply(~snapshot.held_out).tocsr()
            graph.eliminate_zeros()
        degree = np.diff(graph.indptr)
        # A geometric mean, which one whale among the neighbours does not swamp.
        means = np.expm1(ratio(graph @ np.log1p(values.clip(min=0)), degree[:, None]))
        columns[f"{relation} ties"] = degree
        columns |= {f"{relation} ties' {n}": m for n, m in zip(shared, means.T, strict=True)}
    return columns
