"""Regrouping a table of any size by player, in bounded memory: an external bucket sort."""

from pathlib import Path

import numpy as np
import polars as pl

RUN_BYTES = 48 << 20


class Runs:
    """Takes rows in any order, and gives back all the rows of a range of players."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._waiting: list[pl.DataFrame] = []
        self._runs: list[tuple[pl.DataFrame, pl.LazyFrame]] = []
        self._labels: dict[str, pl.Series] = {}

    def add(self, rows: pl.DataFrame) -> None:
        self._waiting.append(rows)
        if sum(frame.estimated_size() for frame in self._waiting) >= RUN_BYTES:
            self._flush(spill=True)

    def finish(self) -> pl.DataFrame:
        """Each player's number of rows."""
        self._flush(spill=False)
        counts = [index for index, _ in self._runs]
        empty = pl.DataFrame(schema={"player": pl.Categorical, "rows": pl.Int64})
        total = pl.concat([empty, *counts]).group_by("player").agg(pl.col("rows").sum())
        return total.with_columns(pl.col("player").cast(pl.String))

    def _flush(self, spill: bool) -> None:
        if not self._waiting:
            return
        rows = pl.concat(self._waiting, how="diagonal_relaxed")
        self._waiting = []
        for column in rows.select(pl.col(pl.Categorical)):
            known = self._labels.get(column.name, column.clear())
            self._labels[column.name] = pl.concat([known, column.unique()]).unique().drop_nulls()
        players = rows["player"].unique().sort()
        rank = _ranks(players)[rows["player"].to_physical().to_numpy()]
        index = pl.DataFrame({"player": players, "rows": np.bincount(rank)})
        rows = rows.with_columns(pl.col(pl.Categorical).to_physical())
        if np.any(rank[1:] < rank[:-1]):
            rows = rows[stable_order(rank)]
        if spill:
            self._folder.mkdir(parents=True, exist_ok=True)
            path = self._folder / f"{len(self._runs)}.arrow"
            rows.write_ipc(path, compression="uncompressed", record_batch_size=16_384)
        self._runs.append((index, pl.scan_ipc(path, glob=False) if spill else rows.lazy()))

    def between(self, first: str, last: str) -> pl.DataFrame | None:
        """The rows of players `first` to `last`. Coded columns are Enums in text order."""
        pieces = []
        for index, rows in self._runs:
            names = index["player"].cast(pl.String)
            start, stop = names.search_sorted(first, "left"), names.search_sorted(last, "right")
            offset, length = index["rows"][:start].sum(), index["rows"][start:stop].sum()
            pieces.append(rows.slice(int(offset), int(length)).collect())
        if not pieces:
            return None
        found = pl.concat(pieces, how="diagonal_relaxed")
        return found.with_columns(_decoded(found[name], all) for name, all in self._labels.items())


def _ranks(labels: pl.Series) -> np.ndarray:
    """A table from a categorical's code to its position in `labels`."""
    codes = labels.to_physical().to_numpy()
    table = np.zeros(int(codes.max(initial=0)) + 1, np.uint32)
    table[codes] = np.arange(len(codes))
    return table


def _decoded(codes: pl.Series, labels: pl.Series) -> pl.Series:
    used = labels.filter(labels.to_physical().is_in(codes.unique().implode())).sort()
    names = used.cast(pl.String)
    return (
        names.cast(pl.Enum(names)).gather(pl.Series(_ranks(used)).gather(codes)).alias(codes.name)
    )


def stable_order(keys: np.ndarray) -> np.ndarray:
    """A stable argsort of 32-bit keys. Sorting plain integers is several times quicker."""
    packed = keys.astype(np.uint64) << np.uint64(32) | np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    return packed.astype(np.uint32)
