"""The feature table on a common scale, and a ridge regression on it for each part."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize

from msdmt.features.history import ratio
from msdmt.forecast.ensemble.hurdle import PARTS, HurdlePart
from msdmt.forecast.ensemble.table import TrainingTable

_RIDGE = 300.0
_SAMPLE = 20_000
_COMMON = 0.3


@dataclass(frozen=True)
class Scaling:
    """Logarithms of multiples of a typical value, standardised. Plain lists, to save as JSON."""

    columns: list[int]
    typical: list[float]
    mean: list[float]
    scale: list[float]

    @classmethod
    def fit(cls, table: TrainingTable) -> Self:
        training = np.flatnonzero(~table.validation)
        sample = table.values[training[:: 1 + len(training) // _SAMPLE]]
        sizes = [np.abs(column[np.abs(column) > 0]) for column in sample.T]
        # Trees can pass over a rare pattern. To a model that weighs every column it is noise.
        plain = len(sizes) - len(table.features.patterns)
        columns = [
            number
            for number, size in enumerate(sizes)
            if len(size) > (0 if number < plain else _COMMON * len(sample))
        ]
        typical = np.array([np.median(sizes[number]) / 2 for number in columns], np.float32)
        values = _compress(sample[:, columns], typical)
        mean = np.array(np.nanmean(values, axis=0, dtype=np.float64))
        spread = np.nanstd(values, axis=0, dtype=np.float64)
        scale = np.nan_to_num(ratio(np.ones(len(spread)), spread * (spread > 1e-4)))
        return cls(columns, typical.tolist(), mean.tolist(), scale.tolist())

    def apply(self, table: np.ndarray) -> np.ndarray:
        values = _compress(table.take(self.columns, axis=1), np.array(self.typical, np.float32))
        values -= np.array(self.mean, np.float32)
        values *= np.array(self.scale, np.float32)
        return np.nan_to_num(values.clip(-10, 10, out=values), copy=False)


@dataclass(frozen=True)
class Linear:
    weights: list[list[float]]
    """Per part: a weight for each scaled column, then the intercept."""

    @classmethod
    def fit(cls, scaled: np.ndarray, parts: dict[int, HurdlePart], training: np.ndarray) -> Self:
        weights = np.zeros((len(PARTS), scaled.shape[1] + 1))
        for number, part in parts.items():
            weights[number] = _ridge(scaled, part, training)
        return cls(weights.tolist())

    def outputs(self, scaled: np.ndarray) -> np.ndarray:
        weights = np.array(self.weights)
        return scaled @ weights[:, :-1].T.astype(np.float32) + weights[:, -1]


def _ridge(scaled: np.ndarray, part: HurdlePart, training: np.ndarray) -> np.ndarray:
    values, outcome = scaled[part.rows & training], part.outcome[part.rows & training]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        slopes = weights[:-1]
        outputs = values @ slopes.astype(np.float32) + weights[-1]
        total, errors = part.loss(outputs.clip(-40, 40), outcome)
        gradient = np.r_[errors.astype(np.float32) @ values + _RIDGE * slopes, errors.sum()]
        return (total + _RIDGE * slopes @ slopes / 2) / len(values), gradient / len(values)

    start = np.r_[np.zeros(values.shape[1]), part.prior(training)]
    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x


def _compress(values: np.ndarray, typical: np.ndarray) -> np.ndarray:
    return np.copysign(np.log1p(np.abs(values) / typical), values)
