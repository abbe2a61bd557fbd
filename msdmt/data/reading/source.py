"""An open file, whatever its format: its rows, and its columns by name."""

from dataclasses import dataclass, field
from functools import lru_cache
from unicodedata import normalize

import polars as pl


@dataclass
class Source:
    rows: pl.LazyFrame
    columns: dict[str, pl.Expr]
    checks: dict[str, pl.Expr] = field(default_factory=dict)
    """Only CSV has them: which rows repeat the `header`, and the cell `after the last`."""
    notes: list[str] = field(default_factory=list)
    semicolons: bool = False
    sparse: bool = False
    """Whether a field that no row has is simply empty, as in JSON."""


@lru_cache(maxsize=10_000)
def fold(name: str) -> str:
    """A column's name without the letter case and spacing that exports vary."""
    return " ".join(normalize("NFC", name).casefold().split())
