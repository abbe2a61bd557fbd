"""Turning any score of payment into a mean, by a hurdle model on that score.

The paper's `expm1` of a fit in log scale is near the median, which is far below the mean.
"""

from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.special import expit, logit

from msdmt.data.snapshot import Snapshot
from msdmt.features.names import Columns
from msdmt.features.whales import Tail
from msdmt.forecast.method import Files, Method
from msdmt.forecast.training_set import TrainingSet

_FILE = "parts-calibration.json"
_ENOUGH_PAYERS = 100


class Calibration(BaseModel):
    pays: list[float]
    amount: list[float]
    """Weights of `_scores`, for the log-odds of paying and the logarithm of a payer's mean."""
    largest: float
    level: float = 1.0
    """Makes the forecasts add up to the revenue of the training cutoffs."""
    tail: Tail | None

    @classmethod
    def fit(cls, method: Method, training: TrainingSet) -> Self | None:
        """None if there is no payment to predict, or the method gives a mean already."""
        from sklearn.linear_model import GammaRegressor, LogisticRegression  # slow to load

        def predict(snapshot: Snapshot) -> Columns:
            return method.predict(snapshot, np.ones(len(snapshot.players), bool))

        paid = training.labels["payment"].fill_null(0).to_numpy()
        payers = (paid > 0) & training.ordinary
        newest = predict(training.snapshots[0]) if payers.any() else {}
        if "expected_payment" not in newest or "pay_probability" in newest:
            return None
        scores = np.concatenate(
            [_scores(p) for p in (newest, *map(predict, training.snapshots[1:]))]
        )
        # Held-out players calibrate best, unless too few of them pay.
        rows = training.validation | ((payers & training.validation).sum() < _ENOUGH_PAYERS)
        pays = np.r_[np.zeros(scores.shape[1] - 1), logit(1 - 1e-6)]
        if not paid[rows].all():
            curve = LogisticRegression().fit(scores[rows, :-1], paid[rows] > 0)
            pays = np.r_[curve.coef_[0], curve.intercept_]
        sizes = GammaRegressor(alpha=1 / (rows & payers).sum())
        sizes.fit(scores[rows & payers, :-1], paid[rows & payers])
        fitted = cls(
            pays=pays.tolist(),
            amount=[*sizes.coef_, sizes.intercept_],
            largest=paid[payers].max(),
            tail=training.tail,
        )
        weights = training.recency_weights * training.ordinary
        fitted.level = weights @ paid / (weights @ fitted._means(scores)["expected_payment"])
        return fitted

    def apply(self, predicted: Columns, snapshot: Snapshot, rows: np.ndarray) -> Columns:
        predicted = predicted | self._means(_scores(predicted))
        return (
            self.tail.with_own_records(predicted, snapshot.history, rows)
            if self.tail
            else predicted
        )

    def _means(self, scores: np.ndarray) -> Columns:
        chance = expit((scores * self.pays).sum(axis=1))
        amount = np.exp(np.minimum((scores * self.amount).sum(axis=1), np.log(self.largest)))
        return {"pay_probability": chance, "expected_payment": self.level * chance * amount}

    def save(self) -> Files:
        return {_FILE: self.model_dump_json().encode()}

    @classmethod
    def load(cls, files: Files) -> Self | None:
        return cls.model_validate_json(files[_FILE]) if _FILE in files else None


def _scores(predicted: Columns) -> np.ndarray:
    """The logarithm of the payment score and its root, the chance of churn, and a constant."""
    size = np.log1p(predicted["expected_payment"])
    churn = predicted.get("churn_probability", 0 * size)
    return np.c_[size, np.sqrt(size), churn, np.ones(len(size))]
