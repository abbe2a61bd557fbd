"""From the fits of every method and seed to results.csv."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

import polars as pl

from msdmt.forecast.metrics import METRICS, measure
from msdmt.forecast.predictions import Predictions

CHURN_METRICS = ("acc", "auc", "f1")
PAPER_METRICS = (*CHURN_METRICS, "rmse", "mae")

_SCHEMA = {
    "game": pl.String,
    "method": pl.String,
    "metric": pl.String,
    "mean": pl.Float64,
    "stderr": pl.Float64,
    "runs": pl.Int64,
    "simulated": pl.Boolean,
    "table": pl.String,
    "sources": pl.String,
    "note": pl.String,
}


@dataclass(frozen=True)
class Outcome:
    """One method on one game."""

    table: str
    method: str
    fits: dict[int, Predictions]
    """By seed."""
    note: str | None = None
    """Why it is unavailable, or lacks some seeds."""

    @cached_property
    def scores(self) -> dict[int, dict[str, float]]:
        return {seed: measure(fit) for seed, fit in self.fits.items()}

    def values(self, metric: str) -> list[float]:
        return [scores[metric] for scores in self.scores.values() if metric in scores]

    @property
    def sources(self) -> str:
        return " / ".join(dict.fromkeys(fit.sources for fit in self.fits.values()))


def mean_and_error(values: Sequence[float]) -> tuple[float | None, float | None]:
    mean = fmean(values) if values else None
    return mean, stdev(values) / len(values) ** 0.5 if len(values) > 1 else None


def results_table(game: str, simulated: bool, outcomes: Sequence[Outcome]) -> pl.DataFrame:
    """A row per method and metric. The paper's five are there even when unavailable, and empty."""
    rows = []
    for outcome in outcomes:
        for metric in METRICS:
            values = outcome.values(metric)
            if values or metric in PAPER_METRICS:
                note = outcome.note or (None if values else _why_not(outcome, metric))
                if not note and len(values) < len(outcome.fits):
                    note = "some seeds have too few churners or payers, and are left out"
                about = (simulated, outcome.table, outcome.sources or None, note)
                rows.append(
                    (game, outcome.method, metric, *mean_and_error(values), len(values), *about)
                )
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def _why_not(outcome: Outcome, metric: str) -> str:
    fit = next(iter(outcome.fits.values()))
    if metric in CHURN_METRICS:
        mixed = all(part["churned"].n_unique() == 2 for part in (fit.validation, fit.test))
        return "it does not predict churn" if mixed else "too few players churn, or too few stay"
    if fit.test["payment"].has_nulls():
        return "the game has no payments table"
    paying = all(part["payment"].sum() for part in (fit.validation, fit.test))
    return "it does not predict payment" if paying else "too few players pay"
