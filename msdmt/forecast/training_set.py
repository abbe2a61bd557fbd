"""Labelled cohorts at several cutoffs, stacked into the table that our methods learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from msdmt.data.days import within
from msdmt.data.labels import labels_at
from msdmt.data.logs import Logs
from msdmt.data.splits import Split
from msdmt.errors import InputError
from msdmt.features.history import PEAK_PAYMENT, PEAK_PERIOD, Columns
from msdmt.features.table import Features, Sheet
from msdmt.features.whales import Tail
from msdmt.forecast.ensemble.hurdle import Step, steps_of

Labelled = tuple[Sheet, pl.DataFrame]
"""A sheet, and its players' labels in the same order."""
_LARGEST = "largest_payment"


def labelled(logs: Logs, cutoff: date) -> Labelled:
    """The labels also hold the window's largest payment, by which a wild one is known."""
    labels = labels_at(logs, cutoff)
    if logs.payments is not None:
        paid = logs.payments.filter(within(cutoff, cutoff + timedelta(logs.game.windows.label)))
        largest = paid.group_by("player").agg(pl.col("amount").abs().max().alias(_LARGEST))
        labels = labels.join(largest, "player", "left", maintain_order="left")
    return Sheet.at(logs, cutoff), labels


@dataclass(frozen=True)
class TrainingSet:
    """Everything that training may see. Held-out players are not in it, even as neighbours."""

    sheets: list[Sheet]
    """Newest first."""
    labels: pl.DataFrame
    validation: np.ndarray
    """Mask of the rows that only stop training, weigh models and choose between methods."""
    peaks: Columns
    """Each row's largest period and payment, up to the end of its label window."""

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
        labels = pl.concat(tables)
        return cls(sheets, labels, validation, _peaks(sheets, labels))

    @cached_property
    def period(self) -> np.ndarray:
        """Each row's place in `sheets`."""
        return np.repeat(np.arange(len(self.sheets)), [len(s.players) for s in self.sheets])

    @cached_property
    def tail(self) -> Tail | None:
        return Tail.fit(self.labels, self.peaks, ~self.validation) if self.peaks else None

    @cached_property
    def ordinary(self) -> np.ndarray:
        """Mask of the rows whose amounts may be learned from."""
        return ~self.tail.outsized(self.peaks) if self.tail else np.ones(len(self.labels), bool)

    @cached_property
    def steps(self) -> dict[int, Step]:
        return steps_of(self.labels, ~self.validation, self.ordinary)

    @cached_property
    def features(self) -> Features:
        return Features.fit(self.sheets[0], ~self.validation[self.period == 0], self.tail)

    @cached_property
    def table(self) -> np.ndarray:
        return np.concatenate([self.features.table(sheet) for sheet in self.sheets])

    def table_of(self, sheet: Sheet) -> np.ndarray:
        """`features.table`, which for the newest of `sheets` is already made."""
        newest = sheet is self.sheets[0]
        return self.table[: len(sheet.players)] if newest else self.features.table(sheet)


def _peaks(sheets: Sequence[Sheet], labels: pl.DataFrame) -> Columns:
    if PEAK_PERIOD not in sheets[0].columns:
        return {}
    peaks = {}
    for name, label in ((PEAK_PERIOD, "payment"), (PEAK_PAYMENT, _LARGEST)):
        past = np.concatenate([sheet.columns[name] for sheet in sheets])
        peaks[name] = np.fmax(past, labels[label].to_numpy())
    return peaks
