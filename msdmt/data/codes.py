"""Work on the small integer codes of categoricals by table look-up, which beats hashing."""

import numpy as np
import polars as pl


def codes_of(column: pl.Series) -> np.ndarray:
    return column.to_physical().to_numpy()


def as_enum(names: pl.Series) -> pl.Series:
    return names.cast(pl.Enum(names))


def distinct(column: pl.Series) -> pl.Series:
    """The values of a categorical, or of whole numbers from 0 up, without null."""
    codes = codes_of(column := column.drop_nulls())
    if codes.max(initial=0) > 16 * len(codes):
        return column.unique()
    return with_codes(np.flatnonzero(np.bincount(codes)), column.dtype).alias(column.name)


def with_codes(codes: np.ndarray, kind: pl.DataType) -> pl.Series:
    if kind.is_integer():
        return pl.Series(codes).cast(kind)
    return pl.Series(codes, dtype=pl.UInt32).cat.to(kind)


def positions(codes: np.ndarray, labels: pl.Series) -> np.ndarray:
    """Where each code's value is in the categorical `labels`, or -1."""
    own = codes_of(labels)
    table = np.full(int(max(own.max(initial=0), codes.max(initial=0))) + 1, -1, np.int32)
    table[own] = np.arange(len(own))
    return table[codes]


def place_in(players: pl.Series, column: pl.Series) -> np.ndarray:
    """Where each id of a text or categorical column is in `players`, or -1."""
    column = column.cast(pl.Categorical)
    return positions(codes_of(column), players.cast(pl.Categorical))


def changes(values: np.ndarray) -> np.ndarray:
    """Which values start a stretch of equal ones."""
    changed = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=changed[1:])
    return changed


def stable_order(keys: np.ndarray) -> np.ndarray:
    """A stable argsort of keys from 0 to 2^32, several times quicker than NumPy's."""
    changed = changes(keys)
    if np.count_nonzero(changed) < len(keys) // 8:  # move whole stretches of equal keys
        firsts = np.flatnonzero(changed)
        order = stable_order(keys[firsts])
        lengths = np.diff(firsts, append=len(keys))[order]
        rows = np.repeat((firsts[order] - lengths.cumsum() + lengths).astype(np.int32), lengths)
        rows += np.arange(len(keys), dtype=np.int32)
        return rows.view(np.uint32)
    packed = keys.astype(np.uint64)
    packed <<= np.uint64(32)
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    return packed.astype(np.uint32)
