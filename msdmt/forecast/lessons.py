"""Labelled cohorts at several cutoffs, stacked into the table that our methods learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from msdmt.data.splits import Split
from msdmt.errors import InputError
from msdmt.forecast.features import Features, Sheet
from msdmt.forecast.groups import Step, steps_of

Labelled = tuple[Sheet, pl.DataFrame]
"""A sheet, and its players' labels in the same order."""


@dataclass(frozen=True)
class Lessons:
    """Everything that training may see. Held-out players are not in it, even as neighbours."""

    sheets: list[Sheet]
    """Newest first."""
    labels: pl.DataFrame
    validation: np.ndarray
    """Mask of the rows that only stop training, weigh models and choose between methods."""

    @classmethod
    def of(cls, periods: Sequence[Labelled], split: Split) -> Self:
        sheets, tables = [], []
        for sheet, labels in periods:
            if (known := ~split.held_out(sheet.players)).any():
                sheets.append(sheet.take(known))
                tables.append(labels.filter(known))
        validation = split.validating([player for sheet in sheets for player in sheet.players])
        newest = validation[: len(tables[0])] if tables else validation
        if newest.all() or not newest.any():
            raise InputError(
                f"{len(periods[0][1])} players at {periods[0][0].cutoff} are too few to learn "
                "from. Use more logs, another cutoff or a longer `windows.cohort`."
            )
        return cls(sheets, pl.concat(tables), validation)

    @cached_property
    def period(self) -> np.ndarray:
        """Each row's place in `sheets`."""
        return np.repeat(np.arange(len(self.sheets)), [len(s.players) for s in self.sheets])

    @cached_property
    def steps(self) -> dict[int, Step]:
        return steps_of(self.labels, ~self.validation)

    @cached_property
    def features(self) -> Features:
        return Features.fit(self.sheets[0], ~self.validation[self.period == 0])

    @cached_property
    def table(self) -> np.ndarray:
        return np.concatenate([self.features.table(sheet) for sheet in self.sheets])

    def table_of(self, sheet: Sheet) -> np.ndarray:
        """`features.table`, which for the newest of `sheets` is already made."""
        newest = sheet is self.sheets[0]
        return self.table[: len(sheet.players)] if newest else self.features.table(sheet)
