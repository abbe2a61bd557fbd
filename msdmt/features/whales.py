"""Outliers among payers: whales, test accounts and mistyped prices.

Models learn no amounts from them. Each is forecast from what it has paid repeatedly.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from msdmt.features.names import (
    PEAK_PERIOD,
    RECORD,
    REPEATED_DAY,
    REPEATED_SPEND,
    Columns,
    is_money,
)

_FEW = 5
"""This many accounts, or one payer in 200, cannot move a bound however much they pay."""
_CHANCE = 0.2
"""How many of a game's own payers would pass a bound, if their tail were Pareto."""
_LEAST_TAIL = 20
_LEAST_ROOM = 2.2
"""A bound is at least this multiple of the top payments, to admit a price list's next step."""
_BELIEVED = 20
"""Spending this many times a period's bound in a day is not expected again, even if repeated."""


@dataclass(frozen=True)
class Tail:
    """Outlier bounds for payments, from a Pareto fit to their upper tail. Saved as JSON."""

    bounds: dict[str, float]
    """The most that is plausible for a period's spend, and for a single payment."""
    usual: float
    """What a payer within the bounds pays in a label window, on average."""

    @classmethod
    def fit(cls, labels: pl.DataFrame, peaks: Columns, training: np.ndarray) -> Self | None:
        """`peaks` has a value for each row of `labels`. Only those in the mask `training` count."""
        labels = labels.with_columns(**peaks).filter(training)
        largest = labels.group_by("player").agg(pl.col(*peaks).max())
        bounds = {name: _bound(largest[name].to_numpy()) for name in peaks if largest[name].sum()}
        within = (pl.col(name) <= bound for name, bound in bounds.items())
        paid = labels.filter(pl.col("payment") > 0, *within)["payment"].to_numpy()
        return cls(bounds, float(paid.mean())) if len(paid) else None

    def outsized(self, peaks: Mapping[str, np.ndarray]) -> np.ndarray:
        """Mask of the players who have passed a bound."""
        return np.any([peaks[name] > bound for name, bound in self.bounds.items()], axis=0)

    def capped(self, columns: Columns) -> Columns:
        """With the money of outsized players cut down, so that no model extrapolates from it."""
        most = np.where(self.outsized(columns), self.usual, np.inf).astype(np.float32)
        return columns | {n: np.minimum(c, most) for n, c in columns.items() if is_money(n)}

    def with_own_records(self, predicted: Columns, history: Columns, rows: np.ndarray) -> Columns:
        """An outsized player who stays goes on paying what they have paid repeatedly.

        `predicted` is for the players in the mask `rows`.
        """
        columns = {name: history[name][rows] for name in RECORD}
        believed = columns[REPEATED_DAY] <= _BELIEVED * self.bounds[PEAK_PERIOD]
        stays = 1 - predicted.get("churn_probability", 0)
        own = np.where(self.outsized(columns) & believed, stays * columns[REPEATED_SPEND], 0)
        return predicted | {"expected_payment": np.maximum(predicted["expected_payment"], own)}


def _bound(peaks: np.ndarray) -> float:
    """A Pareto extrapolation from the payers just below the top, so a heavy tail gets more room."""
    peaks = np.sort(peaks[peaks > 0])[::-1]
    skipped = min(max(_FEW, len(peaks) // 200), len(peaks) // 2)
    upper_half = peaks[: max(_LEAST_TAIL, len(peaks) // 2)]
    tail = upper_half[skipped : 10 * (skipped + 1)]
    ranks = skipped + 1 + np.arange(len(tail))
    # A tail steeper than 1 would have no mean.
    steepness = min(1, -np.polyfit(np.log(ranks), np.log(tail), 1)[0]) if len(tail) > 1 else 1
    return float(tail[0] * max(_LEAST_ROOM, (ranks[0] / _CHANCE) ** steepness))
