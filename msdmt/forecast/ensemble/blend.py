"""Blending: a weighted sum of models, fitted on validation players, then calibrated."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq, minimize

from msdmt.forecast.ensemble.hurdle import AMOUNT, PARTS, PAY, HurdlePart, forecasts
from msdmt.forecast.ensemble.table import TrainingTable
from msdmt.forecast.predictions import PREDICTED

_SHRINKAGE = 100.0
"""An L2 penalty towards equal weights, on which few validation players cannot improve."""


@dataclass(frozen=True)
class Blend:
    """Plain lists, to save as JSON."""

    learned: list[int]
    """The parts that the training players held an example of."""
    weights: list[list[float]]
    """[models, parts]. Their sum is the calibration slope."""
    levels: list[float]
    """Each part's intercept, set so that churners, payers and revenue add up to what was seen."""
    ceiling: float
    """The logarithm of the largest payment learned from, at which an amount stops."""
    churners_pay: bool = False
    """Whether paying was learned among everyone, and not only among those who stay."""

    @classmethod
    def fit(cls, outputs: Sequence[np.ndarray], table: TrainingTable) -> Self:
        """`outputs` holds each model's outputs for all of `table`."""
        stacked, parts = np.stack(outputs, axis=1), table.parts
        weights, levels = np.zeros((len(outputs), len(PARTS))), np.zeros(len(PARTS))
        for number, part in parts.items():
            weights[:, number], levels[number] = _weigh(stacked[..., number], part, table)
        ceiling, churners_pay = 0.0, False
        if AMOUNT in parts:
            ceiling = float(np.log(parts[AMOUNT].outcome[parts[AMOUNT].rows].max()))
            churners_pay = bool(parts[PAY].rows.all())

        # The level comes from everyone: among validation players alone, one whale would set it.
        ordinary = table.training.ordinary
        mixed, recency = (stacked * weights).sum(axis=1), table.training.recency_weights
        for number, part in parts.items():

            def miss(level: float, number: int = number, part: HurdlePart = part) -> float:
                levels[number] = level
                predicted = _forecasts(mixed + levels, list(parts), ceiling, churners_pay)
                errors = predicted[PREDICTED[number]] - part.outcome
                return float(recency @ (errors * ordinary if part.is_amount else errors))

            low, high = levels[number] - 20, levels[number] + 20
            # If everyone pays, or pays the same, the forecast can only approach what was seen.
            levels[number] = brentq(miss, low, high, xtol=1e-6) if miss(high) > 0 else high
        return cls(list(parts), weights.tolist(), levels.tolist(), ceiling, churners_pay)

    def forecasts(self, outputs: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
        mixed = (np.stack(outputs, axis=1) * self.weights).sum(axis=1)
        return _forecasts(mixed + self.levels, self.learned, self.ceiling, self.churners_pay)


def _forecasts(
    outputs: np.ndarray, learned: list[int], ceiling: float, churners_pay: bool
) -> dict[str, np.ndarray]:
    return forecasts(np.minimum(outputs, [np.inf, np.inf, ceiling]), learned, churners_pay)


def _weigh(outputs: np.ndarray, part: HurdlePart, table: TrainingTable) -> tuple[np.ndarray, float]:
    """Each model's weight, and an intercept that keeps the mean output where it was."""
    rows, models = part.rows & table.validation, outputs.shape[1]
    centre, even = outputs[part.rows].mean(axis=0), np.full(models, 1 / models)
    values, outcome = outputs[rows] - centre, part.outcome[rows]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, errors = part.loss(values @ weights[:-1] + weights[-1], outcome)
        off = weights[:-1] - even
        gradient = np.r_[errors @ values + _SHRINKAGE * off, errors.sum()]
        return total + _SHRINKAGE * off @ off / 2, gradient

    bounds = [(0, 2)] * models + [(centre.mean() - 3, centre.mean() + 3)]
    weights = minimize(loss, np.r_[even, centre.mean()], jac=True, bounds=bounds).x[:-1]
    return weights, float(centre.mean() - centre @ weights)
