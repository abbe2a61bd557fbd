"""A table's `id`: rows that repeat count once, and one id on rows that differ is refused.

Sorted hashes find the few ids that may occur twice. Only those are compared in full.
"""

from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from msdmt.data.read.tables import Reader
from msdmt.errors import InputError

REPEATS = "repeat another row and count once"
_SHARDS_PER_PASS = 4


def without_repeats(reader: Reader, rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` with each `id` once. Without an id, nothing is merged."""
    if "id" not in rows.columns or not len(twice := _twice(_hashes(rows["id"]))):
        return rows
    suspects = rows.with_row_index("row").filter(_hashed_as(twice))
    first = pl.struct(pl.exclude("row")).is_first_distinct()
    _refuse_shared(reader, suspects.filter(first)["id"])
    repeats = suspects.filter(~first)["row"]
    reader.count(REPEATS, len(repeats))
    return rows.filter(pl.repeat(True, len(rows), eager=True).scatter(repeats, False))


def read_whole(reader: Reader, empty: pl.DataFrame) -> pl.DataFrame:
    """The whole table in memory, without repeats, or `empty`."""
    return without_repeats(reader, pl.concat(list(reader) or [empty], how="vertical_relaxed"))


class ShardIds:
    """Each shard has checked its own ids. This finds one that two shards share."""

    def __init__(self, reader: Reader, scratch: Path, shards: int) -> None:
        self._reader, self._scratch = reader, scratch
        self._needed = bool(reader.table.id) and shards > 1
        passes = -(-shards // _SHARDS_PER_PASS)
        self._bounds = np.array([2**64 * n // passes for n in range(1, passes)], np.uint64)
        self._spans: dict[Path, list[tuple[int, int]]] = {}
        """Where each pass's hashes are in each shard's file."""

    def add(self, shard: int, rows: pl.DataFrame) -> None:
        if self._needed:
            hashes, path = _hashes(rows["id"]), self._scratch / f"ids-{shard}"
            hashes.tofile(path)
            starts = np.searchsorted(hashes, self._bounds).tolist()
            self._spans[path] = list(pairwise([0, *starts, len(hashes)]))

    def check(self, tables: list[Path]) -> None:
        """`tables` are the shards as they were stored."""
        for spans in zip(*self._spans.values(), strict=True):
            pieces = [
                np.fromfile(path, np.uint64, stop - start, offset=8 * start)
                for path, (start, stop) in zip(self._spans, spans, strict=True)
            ]
            if len(twice := _twice(np.sort(np.concatenate(pieces)))):
                ids = pl.concat(pl.scan_ipc(path, glob=False).select("id") for path in tables)
                _refuse_shared(self._reader, ids.filter(_hashed_as(twice)).collect()["id"])


def _hashes(ids: pl.Series) -> np.ndarray:
    return np.sort(ids.drop_nulls().hash().to_numpy())


def _twice(ordered: np.ndarray) -> np.ndarray:
    return ordered[1:][ordered[1:] == ordered[:-1]]


def _hashed_as(hashes: np.ndarray) -> pl.Expr:
    return pl.col("id").is_not_null() & pl.col("id").hash().is_in(pl.Series(hashes).implode())


def _refuse_shared(reader: Reader, ids: pl.Series) -> None:
    if len(shared := ids.filter(ids.is_duplicated())):
        raise InputError(
            f"{reader.table.path}: column {reader.table.id!r} holds {shared.min()!r} on rows "
            f"that differ. Mend them, or remove `{reader.key}.id` if it names no single row."
        )
