"""CSV in which users' text stays text when a spreadsheet opens it."""

from pathlib import Path
from typing import BinaryIO

import polars as pl
import polars.selectors as cs


def write_csv(table: pl.DataFrame, path: Path | BinaryIO) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = (cs.string() | cs.categorical() | cs.enum()).cast(pl.String)
    # Negative ids are harmless, and must still join to the user's tables.
    formula = text.str.contains(r"^\s*[=+\-@]") & ~text.str.contains(r"^-\d+$")
    guarded = pl.when(formula).then("'" + text).otherwise(text).name.keep()
    table.with_columns(guarded).write_csv(path)
