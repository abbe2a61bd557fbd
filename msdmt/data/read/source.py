"""An open file, whatever its format: its rows, and its columns by name."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from unicodedata import normalize

import polars as pl


@dataclass
class Source:
    rows: pl.LazyFrame
    columns: dict[str, pl.Expr]
    """Every column and nested field, by the name that the file gives it."""
    checks: dict[str, pl.Expr] = field(default_factory=dict)
    """Only CSV has them: which rows repeat the `header`, and the spare cell of `ragged` ones."""
    semicolons: bool = False
    guess: str | None = None
    """The encoding, where it is not Unicode and so could only be guessed."""
    sparse: bool = False
    """Whether a field that no row has is simply empty, as in JSON."""


@lru_cache(maxsize=10_000)
def fold(name: str) -> str:
    """A column's name without the letter case and spacing that exports vary."""
    return " ".join(normalize("NFC", name).casefold().split())


def all_of(tests: Iterable[pl.Expr]) -> pl.Expr:
    """Whether every test is true. Later ones are spared where the first is false throughout."""
    first, *rest = [*tests, pl.lit(True)]
    return pl.when(first).then(pl.all_horizontal(True, *rest)).fill_null(False)
