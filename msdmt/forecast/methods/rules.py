"""Rules of thumb, each on one feature."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import TypeAdapter
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from msdmt.data.snapshot import Snapshot
from msdmt.features.names import LAST_SPEND, Columns
from msdmt.forecast.method import Files, FitContext, Method
from msdmt.forecast.training_set import TrainingSet
from msdmt.model.tasks import CHURN


@dataclass(frozen=True)
class _Rule(Method):
    feature: str

    @property
    def sources(self) -> str:
        return self.feature

    def save(self) -> Files:
        return {"parts.json": TypeAdapter(type(self)).dump_json(self)}

    @classmethod
    def load(cls, files: Files) -> Self:
        return TypeAdapter(cls).validate_json(files["parts.json"])


@dataclass(frozen=True)
class ChurnRule(_Rule):
    """Logistic regression on one feature, which keeps its order and gives a probability."""

    line: tuple[float, float] | None = None
    """The slope and the intercept, if the training players had any churn to learn."""

    @classmethod
    def fit(cls, training: TrainingSet, context: FitContext) -> Self:
        feature, rows = context.recipe.options["feature"], ~training.validation
        if not CHURN.learnable(churned := training.labels[CHURN.label].to_numpy()[rows]):
            return cls(feature)
        curve = LogisticRegression().fit(_log(training.column(feature))[rows, None], churned)
        return cls(feature, (curve.coef_.item(), curve.intercept_.item()))

    def predict(self, snapshot: Snapshot, rows: np.ndarray) -> Columns:
        if not self.line:
            return {}
        slope, intercept = self.line
        values = _log(snapshot.history[self.feature][rows])
        return {CHURN.prediction: expit(slope * values + intercept)}


@dataclass(frozen=True)
class LastSpend(_Rule):
    """Each player pays what they paid in the last period."""

    @classmethod
    def fit(cls, training: TrainingSet, context: FitContext) -> Self:
        return cls(LAST_SPEND)

    def predict(self, snapshot: Snapshot, rows: np.ndarray) -> Columns:
        spend = snapshot.history.get(self.feature)
        return {} if spend is None else {"expected_payment": np.array(spend[rows], np.float64)}


def _log(values: np.ndarray) -> np.ndarray:
    return np.log1p(values.clip(min=0), dtype=np.float64)
