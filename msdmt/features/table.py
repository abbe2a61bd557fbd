"""The analyst's table: a row per player, from history, portrait, event patterns and neighbours.

Training and scoring both go `Sheet.at`, then `Features.table`.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Self

import numpy as np

from msdmt.data.features import snapshot_at
from msdmt.data.logs import Logs
from msdmt.data.snapshot import Snapshot, latest
from msdmt.features.day_patterns import count_day_patterns, mine_day_patterns
from msdmt.features.history import (
    ACTIVE_DAYS,
    LARGEST_PURCHASE,
    LAST_SPEND,
    NEWCOMER,
    RECENCY,
    RECORD,
    TENURE,
    TOTAL_SPEND,
    Columns,
    habits,
    ratio,
)
from msdmt.features.whales import Tail

PORTRAIT, PATTERN = "portrait ", " per 100 events"
"""How the name of a feature of each kind starts, or ends."""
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


@dataclass(frozen=True)
class Sheet:
    """What is known of a cohort before anything is learned. No player's row depends on another."""

    cutoff: date
    snapshot: Snapshot
    """For its events and graphs. The portrait is summed up in `columns`."""
    columns: Columns

    @classmethod
    def at(cls, logs: Logs, cutoff: date) -> Self:
        snapshot = snapshot_at(logs, cutoff)
        columns = habits(logs, cutoff, snapshot.players) | _portrait(
            snapshot, logs.portrait_features
        )
        bare = replace(snapshot, features=[], portrait=np.array(snapshot.portrait[:, :, :0]))
        return cls(cutoff, bare, {name: c.astype(np.float32) for name, c in columns.items()})

    @property
    def players(self) -> list[str]:
        return self.snapshot.players

    def take(self, rows: np.ndarray) -> Self:
        """The players where the mask `rows` is true, as if the others did not exist."""
        if rows.all():
            return self
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, snapshot=self.snapshot.take(rows), columns=columns)

    def segments(self) -> dict[str, np.ndarray]:
        """Masks of the players whom reports show apart."""
        paid = self.columns.get(LARGEST_PURCHASE, np.zeros(len(self.players)))
        return {"newcomer": self.columns[NEWCOMER] > 0, "past_payer": paid > 0}

    def save(self, folder: Path) -> None:
        self.snapshot.save(folder)
        np.save(folder / "columns.npy", np.stack(list(self.columns.values())))
        (folder / "sheet.json").write_text(json.dumps([str(self.cutoff), list(self.columns)]))

    @classmethod
    def load(cls, folder: Path) -> Self:
        cutoff, names = json.loads((folder / "sheet.json").read_text())
        columns = dict(zip(names, np.load(folder / "columns.npy", mmap_mode="r"), strict=True))
        return cls(date.fromisoformat(cutoff), Snapshot.load(folder), columns)


@dataclass(frozen=True)
class Features:
    """Which columns the table has. Plain lists, to save as JSON."""

    names: list[str]
    patterns: list[list[str]]
    """Common events and runs of events, whose rates are the last columns."""
    tail: Tail | None = None
    """Without one, every amount is taken as it is."""

    @classmethod
    def fit(cls, sheet: Sheet, training: np.ndarray, tail: Tail | None = None) -> Self:
        """Patterns come from the players where the mask `training` is true."""
        snapshot = sheet.snapshot
        events = snapshot.commonest_events(training, MOST_EVENTS)
        patterns = []
        if len(events) > 1:
            mined = mine_day_patterns(snapshot, training, MOST_PATTERNS)
            patterns = [[event] for event in events] + [list(run) for run in mined if len(run) > 1]
        own = [name for name in sheet.columns if name not in RECORD]
        return cls([*own, *_neighbours(sheet), *map(_rate_name, patterns)], patterns, tail)

    def table(self, sheet: Sheet) -> np.ndarray:
        """float32 [players, names]; NaN where unknown."""
        if self.tail:
            sheet = replace(sheet, columns=self.tail.tamed(sheet.columns))
        columns = sheet.columns | _neighbours(sheet) | _pattern_rates(sheet.snapshot, self.patterns)
        table = np.stack([columns[name] for name in self.names], axis=1, dtype=np.float32)
        table[np.isinf(table)] = np.nan
        return table

    def with_own_records(
        self, predicted: Columns, sheet: Sheet, rows: np.ndarray | slice = slice(None)
    ) -> Columns:
        """The models' forecasts for these rows of `sheet`, with what whales add to them."""
        if not self.tail:
            return predicted
        return self.tail.with_own_records(predicted, {n: sheet.columns[n][rows] for n in RECORD})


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


def _neighbours(sheet: Sheet) -> Columns:
    shared = [name for name in _SHARED if name in sheet.columns]
    values = np.nan_to_num(np.stack([sheet.columns[name] for name in shared], axis=1))
    columns = {}
    for relation, graph in sheet.snapshot.graphs.items():
        degree = np.diff(graph.indptr)
        # A geometric mean, which one whale among the neighbours does not swamp.
        means = np.expm1(ratio(graph @ np.log1p(values.clip(min=0)), degree[:, None]))
        columns[f"{relation} ties"] = degree
        columns |= {f"{relation} ties' {n}": m for n, m in zip(shared, means.T, strict=True)}
    return columns
