"""Regrouping a table of any size by player, in bounded memory: an external bucket sort.

Polars' own sort is slower and needs more memory: see `tests.benchmarks.sorting`.
"""

from concurrent.futures import Executor, Future
from pathlib import Path

import numpy as np
import polars as pl

from msdmt.data.codes import as_enum, codes_of, distinct, positions, stable_order, with_codes

RUN_BYTES = 96 << 20


class Runs:
    """Takes rows in any order, and gives back all the rows of a range of players."""

    def __init__(self, folder: Path, pool: Executor) -> None:
        self._folder, self._pool = folder, pool
        self._waiting: list[pl.DataFrame] = []
        self._bytes: float = 0
        self._storing: Future[None] | None = None
        self._runs: list[tuple[np.ndarray, np.ndarray, pl.LazyFrame]] = []
        """Each run's players in text order, where their rows start, and the other columns.

        The players are codes, until `finish` makes them positions among all players.
        """
        self._coded: dict[str, pl.Series] = {}
        """The categorical columns, of which runs hold only the codes."""
        self._players = pl.Series(dtype=pl.Categorical)

    def add(self, rows: pl.DataFrame) -> None:
        self._waiting.append(rows)
        self._bytes += rows.estimated_size()
        if self._bytes >= RUN_BYTES:
            self._flush(spill=True)

    def finish(self) -> pl.DataFrame:
        """Each player's number of rows, in text order. No more rows may come."""
        self._flush(spill=False)
        if self._storing:
            self._storing.result()
        self._players = self._players.sort()
        rows = np.zeros(len(self._players), np.int64)
        for players, starts, _ in self._runs:
            players[:] = positions(players, self._players)
            rows[players] += np.diff(starts)
        self._players = self._players.cast(pl.String)
        return pl.DataFrame({"player": self._players, "rows": rows})

    def _flush(self, spill: bool) -> None:
        """A run is written while the next is being read."""
        if self._storing:
            self._storing.result()
        if self._waiting:
            rows = pl.concat(self._waiting, how="diagonal_relaxed")
            self._waiting, self._bytes = [], 0
            self._storing = self._pool.submit(self._store, rows, spill)

    def _store(self, rows: pl.DataFrame, spill: bool) -> None:
        rows = rows.rechunk()
        # Codes mean something only while a column of their type is alive.
        self._coded |= {
            column.name: column.gather([0]) for column in rows.select(pl.col(pl.Categorical))
        }
        counts = np.bincount(codes := codes_of(rows["player"]))
        players = with_codes(np.flatnonzero(counts), pl.Categorical()).sort()
        self._players = distinct(pl.concat([self._players, players]))
        rank, starts = positions(codes, players), np.r_[0, counts[codes_of(players)].cumsum()]
        rows = rows.drop("player").with_columns(pl.col(pl.Categorical).to_physical())
        if np.any(rank[1:] < rank[:-1]):
            rows = rows.gather(pl.Series(stable_order(rank)))
        if spill:
            self._folder.mkdir(parents=True, exist_ok=True)
            path = self._folder / f"{len(self._runs)}.arrow"
            rows.write_ipc(path, compression="uncompressed", record_batch_size=16_384)
        stored = pl.scan_ipc(path, glob=False, hive_partitioning=False) if spill else rows.lazy()
        self._runs.append((codes_of(players).copy(), starts, stored))

    def between(self, first: str, last: str) -> pl.DataFrame:
        """The rows of players `first` to `last`. Coded columns are Enums in text order."""
        if not self._runs:
            return pl.DataFrame()
        low, high = span_of(self._players, first, last)
        pieces, owners, counts = [], [], []
        for players, starts, rows in self._runs:
            begin, end = np.searchsorted(players, np.array([low, high], players.dtype))
            start, stop = starts[begin], starts[end]
            # An empty slice reads nothing, yet gives every shard the same columns and types.
            pieces.append(rows.slice(start, stop - start) if stop > start else rows.clear())
            owners.append(players[begin:end] - low)
            counts.append(np.diff(starts[begin : end + 1]))
        found = pl.concat(pieces, how="diagonal_relaxed").collect().rechunk()
        owner = np.repeat(np.concatenate(owners).view(np.uint32), np.concatenate(counts))
        player = as_enum(self._players[low:high]).gather(pl.Series(owner))
        found = found.with_columns(
            _decoded(found[name]) for name in self._coded if name != "player"
        )
        return pl.DataFrame([player.alias("player"), *found])


def span_of(players: pl.Series, first: str, last: str) -> tuple[int, int]:
    """Where the ids `first` to `last` start and stop in a sorted column."""
    return players.search_sorted(first, "left"), players.search_sorted(last, "right")


def _decoded(codes: pl.Series) -> pl.Series:
    seen = np.bincount(codes.drop_nulls().to_numpy(), minlength=1)
    used = with_codes(np.flatnonzero(seen), pl.Categorical()).sort()
    places = pl.Series(positions(np.arange(len(seen)), used)).replace(-1, None)
    return as_enum(used.cast(pl.String)).gather(places).gather(codes).alias(codes.name)
