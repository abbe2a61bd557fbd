"""Regrouping a table of any size by player, in bounded memory: an external bucket sort."""

from concurrent.futures import Executor, Future
from pathlib import Path

import numpy as np
import polars as pl

RUN_BYTES = 96 << 20


class Runs:
    """Takes rows in any order, and gives back all the rows of a range of players."""

    def __init__(self, folder: Path, pool: Executor) -> None:
        self._folder, self._pool = folder, pool
        self._waiting: list[pl.DataFrame] = []
        self._bytes: float = 0
        self._spilling: Future[None] | None = None
        self._runs: list[tuple[np.ndarray, np.ndarray, pl.LazyFrame]] = []
        """Each run's player codes in text order, where their rows start, and the rows."""
        self._labels: dict[str, pl.Series] = {}
        """Runs hold only the codes of categorical columns. These are the values."""
        self._players = pl.Series(dtype=pl.Categorical)
        self._position = np.zeros(0, np.uint32)

    def add(self, rows: pl.DataFrame) -> None:
        self._waiting.append(rows)
        self._bytes += rows.estimated_size()
        if self._bytes >= RUN_BYTES:
            self._flush(spill=True)

    def finish(self) -> pl.DataFrame:
        """Each player's number of rows."""
        self._flush(spill=False)
        self._players = self._labels.get("player", self._players).sort()
        self._position = _ranks(self._players)
        rows = np.zeros(len(self._players), np.int64)
        for players, starts, _ in self._runs:
            rows[self._position[players]] += np.diff(starts)
        self._players = self._players.cast(pl.String)
        return pl.DataFrame({"player": self._players, "rows": rows})

    def _flush(self, spill: bool) -> None:
        """A run is written while the next is being read."""
        if self._spilling:
            self._spilling.result()
        if self._waiting:
            rows = pl.concat(self._waiting, how="diagonal_relaxed")
            self._waiting, self._bytes = [], 0
            if spill:
                self._spilling = self._pool.submit(self._store, rows, spill)
            else:
                self._store(rows, spill)

    def _store(self, rows: pl.DataFrame, spill: bool) -> None:
        used = {column.name: _used(column) for column in rows.select(pl.col(pl.Categorical))}
        for name, labels in used.items():
            self._labels[name] = _used(pl.concat([self._labels.get(name, labels), labels]))
        players = used["player"].sort()
        rows = rows.with_columns(pl.col(pl.Categorical).to_physical())
        rank = _ranks(players)[rows["player"].to_numpy()]
        starts = np.pad(np.bincount(rank), (1, 0)).cumsum()
        if np.any(rank[1:] < rank[:-1]):
            rows = rows.rechunk()[stable_order(rank)]
        if spill:
            self._folder.mkdir(parents=True, exist_ok=True)
            path = self._folder / f"{len(self._runs)}.arrow"
            rows.write_ipc(path, compression="uncompressed", record_batch_size=16_384)
        stored = pl.scan_ipc(path, glob=False, hive_partitioning=False) if spill else rows.lazy()
        self._runs.append((players.to_physical().to_numpy(), starts, stored))

    def between(self, first: str, last: str) -> pl.DataFrame:
        """The rows of players `first` to `last`. Coded columns are Enums in text order."""
        if not self._runs:
            return pl.DataFrame()
        bounds = [self._players.search_sorted(first), self._players.search_sorted(last, "right")]
        pieces = []
        for players, starts, rows in self._runs:
            start, stop = starts[np.searchsorted(self._position[players], bounds)]
            # An empty slice reads nothing, yet gives every shard the same columns and types.
            pieces.append(rows.slice(start, stop - start) if stop > start else rows.clear())
        found = pl.concat(pieces, how="diagonal_relaxed").collect().rechunk()
        return found.with_columns(_decoded(found[n], labels) for n, labels in self._labels.items())


def _used(column: pl.Series) -> pl.Series:
    """The distinct values of a categorical. Its codes are small, so no hashing is needed."""
    column = column.drop_nulls()
    codes = column.to_physical().to_numpy()
    row = np.full(int(codes.max(initial=0)) + 1, -1, np.int32)
    row[codes] = np.arange(len(codes), dtype=np.int32)
    return column.gather(row[row >= 0])


def _ranks(labels: pl.Series) -> np.ndarray:
    """A table from a categorical's code to its position in `labels`."""
    codes = labels.to_physical().to_numpy()
    table = np.zeros(int(codes.max(initial=0)) + 1, np.uint32)
    table[codes] = np.arange(len(codes))
    return table


def _decoded(codes: pl.Series, labels: pl.Series) -> pl.Series:
    own = labels.to_physical().to_numpy()
    seen = np.zeros(int(own.max(initial=0)) + 1, bool)
    seen[codes.drop_nulls().to_numpy()] = True
    used = labels.filter(seen[own]).sort()
    names = used.cast(pl.String)
    return (
        names.cast(pl.Enum(names)).gather(pl.Series(_ranks(used)).gather(codes)).alias(codes.name)
    )


def stable_order(keys: np.ndarray) -> np.ndarray:
    """A stable argsort of 32-bit keys, several times quicker than NumPy's."""
    firsts = np.flatnonzero(keys[1:] != keys[:-1]) + 1
    if len(firsts) < len(keys) // 8:  # move whole stretches of equal keys
        firsts = np.pad(firsts, (1, 0))
        order = np.argsort(keys[firsts], kind="stable")
        lengths = np.diff(firsts, append=len(keys))[order]
        shifts = (firsts[order] - lengths.cumsum() + lengths).astype(np.int32)
        return (np.repeat(shifts, lengths) + np.arange(len(keys), dtype=np.int32)).view(np.uint32)
    packed = keys.astype(np.uint64)
    packed <<= np.uint64(32)
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    return packed.astype(np.uint32)
