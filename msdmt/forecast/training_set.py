"""The one kind of training data: labelled snapshots at one or more cutoffs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from msdmt.data.labels import LARGEST_PAYMENT
from msdmt.data.snapshot import Snapshot
from msdmt.data.splits import Split
from msdmt.errors import InputError
from msdmt.features.names import PEAK_PAYMENT, PEAK_PERIOD, Columns
from msdmt.features.whales import Tail

Labelled = tuple[Snapshot, pl.DataFrame]
"""A snapshot, and its players' labels in the same order."""


def too_few(players: int) -> InputError:
    return InputError(
        f"{players} players are too few to split into training, validation and test. "
        "Use more logs, another cutoff or a longer `windows.cohort`."
    )


@dataclass(frozen=True)
class TrainingSet:
    """Everything that training may see. Test players are not in it, even as neighbours."""

    snapshots: list[Snapshot]
    """Newest first."""
    labels: pl.DataFrame
    """A row for each player of each snapshot in turn."""
    validation: np.ndarray
    """Mask of the rows that only stop training, weigh models and choose between methods."""

    @classmethod
    def of(cls, cohorts: Sequence[Labelled], split: Split) -> Self:
        snapshots, tables = [], []
        for snapshot, labels in cohorts:
            if (known := ~split.held_out(snapshot.players)).any():
                snapshots.append(snapshot.take(known))
                tables.append(labels.filter(known))
        validation = split.validating([player for own in snapshots for player in own.players])
        newest = validation[: len(tables[0])] if tables else validation
        if (~newest).sum() < 2 or not newest.any():
            raise too_few(len(cohorts[0][1]))
        return cls(snapshots, pl.concat(tables), validation)

    @cached_property
    def age(self) -> np.ndarray:
        """Each row's place in `snapshots`: 0 for the newest."""
        sizes = [len(snapshot.players) for snapshot in self.snapshots]
        return np.repeat(np.arange(len(sizes)), sizes)

    @property
    def recency_weights(self) -> np.ndarray:
        """Each row's say in the level of the forecasts, which is less for older cutoffs."""
        return 0.8**self.age

    def column(self, feature: str) -> np.ndarray:
        return np.concatenate([snapshot.history[feature] for snapshot in self.snapshots])

    @cached_property
    def tail(self) -> Tail | None:
        """Outlier bounds for payments. None if nobody paid, or the snapshots have no history."""
        return Tail.fit(self.labels, self._peaks, ~self.validation) if self._peaks else None

    @cached_property
    def ordinary(self) -> np.ndarray:
        """Mask of the rows that are not payment outliers, and so whose amounts are learned from."""
        return ~self.tail.outsized(self._peaks) if self.tail else np.ones(len(self.labels), bool)

    @cached_property
    def _peaks(self) -> Columns:
        """Each row's largest period and payment, up to the end of its label window."""
        if PEAK_PERIOD not in self.snapshots[0].history:
            return {}
        labels = {PEAK_PERIOD: "payment", PEAK_PAYMENT: LARGEST_PAYMENT}
        return {n: np.fmax(self.column(n), self.labels[c].to_numpy()) for n, c in labels.items()}
