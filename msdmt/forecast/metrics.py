"""Metrics of predictions. A metric that the data cannot define is absent, never 0 or NaN.

A new metric is one entry in `METRICS`, from which it reaches results.csv, the reports and W&B.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.stats import rankdata
from sklearn import metrics as sk

from msdmt.forecast.predictions import Predictions
from msdmt.model.tasks import CHURN, PAYMENT, Task

TOP_SHARE = 0.1


class Metric(NamedTuple):
    title: str
    task: Task
    direction: int
    """1 if higher is better, -1 if lower is, and 0 if neither."""
    function: Callable[[np.ndarray, np.ndarray], float | None]
    """Of the labels and the predictions. It returns None where the metric is undefined."""
    thresholded: bool = False
    """Whether it is given yes-or-no predictions, at the threshold with the best validation F1."""
    in_money: bool = False
    """Whether its unit is the game's currency."""


def auc(positive: np.ndarray, score: np.ndarray) -> float | None:
    """The area under the ROC curve."""
    return sk.roc_auc_score(positive, score) if 0 < positive.sum() < len(positive) else None


def top_precision(positive: np.ndarray, score: np.ndarray) -> float:
    """Precision among the highest `TOP_SHARE` of scores. Ties at the edge count in proportion."""
    top = math.ceil(TOP_SHARE * len(score))
    _, false, _, true, _ = sk.confusion_matrix_at_thresholds(positive, score)
    return np.interp(top, np.r_[0, true + false], np.r_[0, true]) / top


def calibration_error(actual: np.ndarray, predicted: np.ndarray) -> float:
    """The expected calibration error, over deciles of the predictions."""
    sizes, *means = deciles(actual, predicted)
    return sk.mean_absolute_error(*means, sample_weight=sizes)


def gini(paid: np.ndarray, expected: np.ndarray) -> float | None:
    """The normalised Gini coefficient: 1 for the true order of payments, and 0 for chance."""
    centred = paid - paid.mean()
    return centred @ rankdata(expected) / (centred @ rankdata(paid)) if np.ptp(paid) else None


def log_mae(paid: np.ndarray, expected: np.ndarray) -> float:
    return sk.mean_absolute_error(np.log1p(paid), np.log1p(expected))


def revenue_ratio(paid: np.ndarray, expected: np.ndarray) -> float | None:
    return expected.sum() / paid.sum() if paid.any() else None


def _if_any(function: Callable[..., float]) -> Callable[..., float | None]:
    """Undefined when no label is positive."""
    return lambda actual, predicted: function(actual, predicted) if actual.any() else None


# In the order of results.csv.
METRICS = {
    "acc": Metric("ACC", CHURN, 1, lambda actual, chance: sk.accuracy_score(actual, chance >= 0.5)),
    "auc": Metric("AUC", CHURN, 1, auc),
    "f1": Metric("F1", CHURN, 1, _if_any(sk.f1_score), thresholded=True),
    "rmse": Metric("RMSE", PAYMENT, -1, sk.root_mean_squared_error, in_money=True),
    "mae": Metric("MAE", PAYMENT, -1, sk.mean_absolute_error, in_money=True),
    "log_rmse": Metric("Log RMSE", PAYMENT, -1, sk.root_mean_squared_log_error),
    "log_mae": Metric("Log MAE", PAYMENT, -1, log_mae),
    "pr_auc": Metric("PR-AUC", CHURN, 1, _if_any(sk.average_precision_score)),
    "brier": Metric("Brier", CHURN, -1, sk.brier_score_loss),
    "calibration_error": Metric("Calibration error", CHURN, -1, calibration_error),
    "top_precision": Metric(f"Precision, top {TOP_SHARE:.0%}", CHURN, 1, _if_any(top_precision)),
    "gini": Metric("Gini", PAYMENT, 1, gini),
    "revenue_ratio": Metric("Predicted / actual", PAYMENT, 0, revenue_ratio),
}


def measure(fit: Predictions) -> dict[str, float]:
    """Every metric on the test players. Validation players choose the F1 threshold."""
    return measure_table(fit.test, fit.validation)


def measure_table(table: pl.DataFrame, validation: pl.DataFrame | None = None) -> dict[str, float]:
    """Every metric of a table of labels and predictions, such as part of `Predictions.test`.

    Without `validation` players to choose it, the F1 threshold is 0.5.
    """
    scores = {}
    for name, metric in METRICS.items():
        if columns := task_columns(table, metric.task):
            actual, predicted = columns
            if metric.thresholded:
                predicted = predicted >= _f1_threshold(validation, metric.task)
            if (value := metric.function(actual, predicted)) is not None:
                scores[name] = float(value)
    return scores


def validation_auc(fit: Predictions) -> float | None:
    return auc(*columns) if (columns := task_columns(fit.validation, CHURN)) else None


def task_columns(table: pl.DataFrame, task: Task) -> tuple[np.ndarray, np.ndarray] | None:
    """A task's labels and predictions, if the table has both."""
    if task.prediction not in table or table[task.label].is_null().all():
        return None
    return table[task.label].to_numpy(), table[task.prediction].to_numpy()


def deciles(actual: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The size, mean prediction and mean label of each decile of the predictions, lowest first.

    Equal predictions stay together, so there can be fewer than ten groups.
    """
    bins = np.percentile(predicted, range(10, 100, 10)).searchsorted(predicted)
    _, group, sizes = np.unique(bins, return_inverse=True, return_counts=True)
    return sizes, np.bincount(group, predicted) / sizes, np.bincount(group, actual) / sizes


def _f1_threshold(validation: pl.DataFrame | None, task: Task) -> float:
    columns = None if validation is None else task_columns(validation, task)
    if not columns or not columns[0].any():
        return 0.5
    _, false, _, true, thresholds = sk.confusion_matrix_at_thresholds(*columns)
    return float(thresholds[np.argmax(true / (true + false + true[-1]))])
