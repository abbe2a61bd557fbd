"""Our own rows of the tables, each fitted on one split: three rules, LightGBM and `msdmt_plus`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from msdmt.data.splits import Split
from msdmt.errors import InputError
from msdmt.features.history import ACTIVE_DAYS, LAST_SPEND, RECENCY
from msdmt.features.table import Sheet
from msdmt.forecast.ensemble.blend import Blend
from msdmt.forecast.ensemble.hurdle import CHURN
from msdmt.forecast.ensemble.trees import Trees
from msdmt.forecast.predictions import Predictions, beside
from msdmt.forecast.training_set import Labelled, TrainingSet
from msdmt.model.space import Hyperparameters

Predictor = Callable[[Sheet, np.ndarray], dict[str, np.ndarray]]
"""Forecasts for the players of a sheet who are in a mask."""


@dataclass(frozen=True)
class Exam:
    """One split of the data. A method learns from `lessons` and nothing else."""

    lessons: TrainingSet
    test: Labelled
    split: Split
    settings: Hyperparameters = field(default_factory=Hyperparameters)
    device: str = "cpu"
    grown: Trees | None = None
    """`trees`, if they were fitted elsewhere."""

    @classmethod
    def of(cls, test: Labelled, training: Sequence[Labelled], split: Split) -> Self:
        if not split.tested(test[0].players).any():
            raise InputError(
                f"{len(test[1])} players are too few to hold some out for a test. "
                "Use more logs, another cutoff or a longer `windows.cohort`."
            )
        return cls(TrainingSet.of(training, split), test, split)

    @cached_property
    def trees(self) -> Trees:
        return self.grown or Trees.fit(self.lessons, self.split.seed)

    def record(self, predict: Predictor, sources: str) -> Predictions:
        """Validation players are those of the newest training cutoff, as for every method."""
        lessons, newest = self.lessons, self.lessons.period == 0
        known = lessons.sheets[0], lessons.labels.filter(newest)
        return Predictions(
            validation=_predicted(predict, known, lessons.validation[newest]),
            test=_predicted(predict, self.test, self.split.tested(self.test[0].players)),
            sources=sources,
        )


def _predicted(predict: Predictor, period: Labelled, chosen: np.ndarray) -> pl.DataFrame:
    sheet, labels = period[0], period[1].select("player", "churned", "payment")
    segments = {name: mask[chosen] for name, mask in sheet.segments().items()}
    return beside(labels, chosen, predict(sheet, chosen) | segments)


def _churn_rule(feature: str, exam: Exam) -> Predictions:
    """A logistic curve turns the rule into a probability, and keeps its order."""
    lessons = exam.lessons
    if CHURN not in lessons.steps:
        return exam.record(lambda *_: {}, feature)

    def values(sheet: Sheet) -> np.ndarray:
        return np.log1p(sheet.columns[feature].clip(min=0), dtype=np.float64)[:, None]

    training = ~lessons.validation
    seen = np.concatenate([values(sheet) for sheet in lessons.sheets])[training]
    curve = LogisticRegression().fit(seen, lessons.steps[CHURN].outcome[training])
    return exam.record(
        lambda sheet, rows: {"churn_probability": curve.predict_proba(values(sheet))[rows, 1]},
        feature,
    )


def _last_spend(exam: Exam) -> Predictions:
    def predict(sheet: Sheet, rows: np.ndarray) -> dict[str, np.ndarray]:
        spend = sheet.columns.get(LAST_SPEND)
        return {} if spend is None else {"expected_payment": np.array(spend[rows], np.float64)}

    return exam.record(predict, LAST_SPEND)


def _record_model(exam: Exam, model: Callable[[np.ndarray], dict[str, np.ndarray]]) -> Predictions:
    def predict(sheet: Sheet, rows: np.ndarray) -> dict[str, np.ndarray]:
        predicted = model(exam.lessons.table_of(sheet)[rows])
        return exam.lessons.features.with_own_records(predicted, sheet, rows)

    return exam.record(predict, _ALL)


def _lightgbm(exam: Exam) -> Predictions:
    lessons, trees = exam.lessons, exam.trees
    blend = Blend.fit([trees.outputs(lessons.table)], lessons)
    return _record_model(exam, lambda table: blend.forecasts([trees.outputs(table)]))


def _msdmt_plus(exam: Exam) -> Predictions:
    from msdmt.forecast.ensemble.plus import Plus  # the baselines have no need of torch

    if not exam.lessons.steps:
        return exam.record(lambda *_: {}, _ALL)
    plus = Plus.fit(exam.lessons, exam.trees, exam.settings, exam.split.seed, exam.device)
    fit = _record_model(exam, plus.forecasts)
    return replace(fit, curves={"churn+payment": [(*epoch,) for epoch in plus.neural.curve]})


_ALL = "all, with full history"

METHODS: dict[str, Callable[[Exam], Predictions]] = {
    "recency": partial(_churn_rule, RECENCY),
    "active_days": partial(_churn_rule, ACTIVE_DAYS),
    "last_spend": _last_spend,
    "lightgbm": _lightgbm,
    "msdmt_plus": _msdmt_plus,
}
