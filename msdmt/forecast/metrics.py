"""Scores of predictions. A metric that the data cannot define is absent, never 0 or NaN."""

import numpy as np
import polars as pl

from msdmt.forecast.fit import Fit

# Each metric's title and whether more is better, in the order of results.csv.
METRICS: dict[str, tuple[str, bool | None]] = {
    "acc": ("ACC", True),
    "auc": ("AUC", True),
    "f1": ("F1", True),
    "rmse": ("RMSE", False),
    "mae": ("MAE", False),
    "log_rmse": ("Log RMSE", False),
    "log_mae": ("Log MAE", False),
}


def measure(fit: Fit) -> dict[str, float]:
    """Every metric of the test players. Validation players choose the F1 threshold."""
    scores = {}
    if "churn_probability" in fit.test:
        scores |= churn_metrics(*_churn(fit.test), f1_threshold(*_churn(fit.validation)))
    if "expected_payment" in fit.test:
        paid, expected = (fit.test[c].to_numpy() for c in ("payment", "expected_payment"))
        scores |= payment_metrics(paid, expected)
    return {name: float(scores[name]) for name in METRICS if scores.get(name) is not None}


def validation_auc(fit: Fit) -> float | None:
    return auc(*_churn(fit.validation)) if "churn_probability" in fit.validation else None


def churn_metrics(
    churned: np.ndarray, chance: np.ndarray, threshold: float
) -> dict[str, float | None]:
    flagged = chance >= threshold
    f1 = 2 * (flagged & churned).sum() / (flagged.sum() + churned.sum()) if churned.any() else None
    return {"acc": np.mean((chance >= 0.5) == churned), "auc": auc(churned, chance), "f1": f1}


def payment_metrics(paid: np.ndarray, expected: np.ndarray) -> dict[str, float | None]:
    error, log_error = expected - paid, np.log1p(expected) - np.log1p(paid)
    return {
        "rmse": np.sqrt(np.mean(error**2)),
        "mae": np.mean(np.abs(error)),
        "log_rmse": np.sqrt(np.mean(log_error**2)),
        "log_mae": np.mean(np.abs(log_error)),
    }


def auc(positive: np.ndarray, score: np.ndarray) -> float | None:
    if positive.all() or not positive.any():
        return None
    _, hits, misses = _sweep(positive, score)
    return float(np.trapezoid(np.r_[0, hits / hits[-1]], np.r_[0, misses / misses[-1]]))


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
