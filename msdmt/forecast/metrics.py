"""Scores of predictions. A metric that the data cannot define is absent, never 0 or NaN."""

import math

import numpy as np
import polars as pl

from msdmt.forecast.predictions import Predictions

# Each metric's title and whether more is better, in the order of results.csv.
METRICS: dict[str, tuple[str, bool | None]] = {
    "acc": ("ACC", True),
    "auc": ("AUC", True),
    "f1": ("F1", True),
    "rmse": ("RMSE", False),
    "mae": ("MAE", False),
    "log_rmse": ("Log RMSE", False),
    "log_mae": ("Log MAE", False),
    "pr_auc": ("PR-AUC", True),
    "brier": ("Brier", False),
    "calibration_error": ("Calibration error", False),
    "top_precision": ("Precision, top 10%", True),
    "gini": ("Gini", True),
    "revenue_ratio": ("Predicted / actual", None),
}
TOP_SHARE = 0.1


def measure(fit: Predictions) -> dict[str, float]:
    """Every metric of the test players. Validation players choose the F1 threshold."""
    churn = "churn_probability" in fit.test
    return measure_table(fit.test, f1_threshold(*_churn(fit.validation)) if churn else 0.5)


def measure_table(table: pl.DataFrame, threshold: float = 0.5) -> dict[str, float]:
    """Every metric of a table of labels and predictions, such as part of `Predictions.test`."""
    scores: dict[str, float | None] = {}
    if "churn_probability" in table and len(table):
        scores |= churn_metrics(*_churn(table), threshold)
    if "expected_payment" in table and len(table):
        paid, expected = (table[c].to_numpy() for c in ("payment", "expected_payment"))
        scores |= payment_metrics(paid, expected)
    return {name: float(value) for name in METRICS if (value := scores.get(name)) is not None}


def validation_auc(fit: Predictions) -> float | None:
    return auc(*_churn(fit.validation)) if "churn_probability" in fit.validation else None


def churn_metrics(
    churned: np.ndarray, chance: np.ndarray, threshold: float
) -> dict[str, float | None]:
    flagged = chance >= threshold
    f1 = 2 * (flagged & churned).sum() / (flagged.sum() + churned.sum()) if churned.any() else None
    sizes, predicted, observed = deciles(churned, chance)
    return {
        "acc": np.mean((chance >= 0.5) == churned),
        "auc": auc(churned, chance),
        "f1": f1,
        "pr_auc": average_precision(churned, chance),
        "brier": np.mean((chance - churned) ** 2),
        "calibration_error": np.average(np.abs(predicted - observed), weights=sizes),
        "top_precision": top_precision(churned, chance, math.ceil(TOP_SHARE * len(chance))),
    }


def payment_metrics(paid: np.ndarray, expected: np.ndarray) -> dict[str, float | None]:
    error, log_error = expected - paid, np.log1p(expected) - np.log1p(paid)
    return {
        "rmse": np.sqrt(np.mean(error**2)),
        "mae": np.mean(np.abs(error)),
        "log_rmse": np.sqrt(np.mean(log_error**2)),
        "log_mae": np.mean(np.abs(log_error)),
        "gini": gini(paid, expected),
        "revenue_ratio": expected.sum() / paid.sum() if paid.any() else None,
    }


def auc(positive: np.ndarray, score: np.ndarray) -> float | None:
    if positive.all() or not positive.any():
        return None
    _, hits, misses = _sweep(positive, score)
    return float(np.trapezoid(np.r_[0, hits / hits[-1]], np.r_[0, misses / misses[-1]]))


def average_precision(positive: np.ndarray, score: np.ndarray) -> float | None:
    if not positive.any():
        return None
    _, hits, misses = _sweep(positive, score)
    return float(np.diff(hits, prepend=0) @ (hits / (hits + misses)) / hits[-1])


def top_precision(positive: np.ndarray, score: np.ndarray, k: int) -> float | None:
    """The share of positives among the `k` highest scores. Ties at the edge count in proportion."""
    if not positive.any():
        return None
    _, hits, misses = _sweep(positive, score)
    return float(np.interp(k, np.r_[0, hits + misses], np.r_[0, hits]) / k)


def gini(paid: np.ndarray, expected: np.ndarray) -> float | None:
    """How well `expected` orders players by payment: 1 is the true order, 0 is chance."""
    if paid.min() == paid.max():
        return None
    centred = paid - paid.mean()
    return float(centred @ midranks(expected) / (centred @ midranks(paid)))


def deciles(actual: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Players, mean prediction and mean outcome by tenth of the predictions, lowest first.

    Equal predictions stay together, so there can be fewer than ten groups.
    """
    edges = np.percentile(predicted, range(10, 100, 10))
    _, group, sizes = np.unique(
        edges.searchsorted(predicted), return_inverse=True, return_counts=True
    )
    return sizes, np.bincount(group, predicted) / sizes, np.bincount(group, actual) / sizes


def midranks(values: np.ndarray) -> np.ndarray:
    """How many values are below each, counting equal ones (itself too) as half."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[level]


def f1_threshold(positive: np.ndarray, score: np.ndarray) -> float:
    if not positive.any():
        return 0.5
    thresholds, hits, misses = _sweep(positive, score)
    return float(thresholds[np.argmax(hits / (hits + misses + hits[-1]))])


def _sweep(positive: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct score, highest first, with the positives and negatives at or above it."""
    values, level = np.unique(-score, return_inverse=True)
    hits = np.bincount(level, positive).cumsum()
    return -values, hits, np.bincount(level).cumsum() - hits


def _churn(predictions: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return predictions["churned"].to_numpy(), predictions["churn_probability"].to_numpy()
