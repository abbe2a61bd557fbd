"""An open file, whatever its format: its rows, and its columns by name."""

from dataclasses import dataclass, field
from functools import lru_cache
from unicodedata import normalize

import polars as pl

from msdmt.data.game import Table


@dataclass(frozen=True)
class Request:
    table: Table
    others: bool = False
    """Whether the columns that the table does not name are wanted too."""
    peek: bool = False
    """Whether only the column names are, and only where a file's start shows them."""


@dataclass
class Source:
    rows: pl.LazyFrame
    columns: dict[str, pl.Expr]
    checks: dict[str, pl.Expr] = field(default_factory=dict)
    """Only CSV has them: which rows repeat the `header`, and the spare cell of `ragged` ones."""
    notes: list[str] = field(default_factory=list)
    semicolons: bool = False
    sparse: bool = False
    """Whether a field that no row has is simply empty, as in JSON."""


@lru_cache(maxsize=10_000)
def fold(name: str) -> str:
    """A column's name without the letter case and spacing that exports vary."""
    return " ".join(normalize("NFC", name).casefold().split())
