"""From the fits of every method and seed to results.csv."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

import polars as pl

from msdmt.forecast.metrics import METRICS, measure
from msdmt.forecast.predictions import Predictions
from msdmt.model.tasks import CHURN, PAYMENT, TASKS

PAPER_METRICS = tuple(metric for task in TASKS.values() for metric in task.metrics)
ORACLE_TABLE = "ceiling"
_TOO_FEW = {CHURN: "too few players churn, or too few stay", PAYMENT: "too few players pay"}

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
    def is_oracle(self) -> bool:
        """Whether it is a simulated game's truth, which is shown but never competes."""
        return self.table == ORACLE_TABLE

    @property
    def sources(self) -> str:
        return " / ".join(dict.fromkeys(fit.sources for fit in self.fits.values()))


def mean_and_error(values: Sequence[float]) -> tuple[float | None, float | None]:
    mean = fmean(values) if values else None
    return mean, stdev(values) / len(values) ** 0.5 if len(values) > 1 else None


def best_at(metric: str, outcomes: Sequence[Outcome]) -> list[int]:
    """The positions of the best outcomes, among those with every seed. Empty if they all tie."""
    runs = max(len(outcome.values(metric)) for outcome in outcomes)
    merit = {
        position: METRICS[metric].direction * fmean(values)
        for position, outcome in enumerate(outcomes)
        if not outcome.is_oracle and 0 < len(values := outcome.values(metric)) == runs
    }
    best = [position for position in merit if merit[position] == max(merit.values())]
    return best if len(best) < len(merit) else []


def results_table(game: str, simulated: bool, outcomes: Sequence[Outcome]) -> pl.DataFrame:
    """A row per method and metric. The paper's five are there even when unavailable, and empty."""
    rows = []
    for outcome in outcomes:
        for metric in METRICS:
            values = outcome.values(metric)
            if values or metric in PAPER_METRICS:
                cell = (metric, *mean_and_error(values), len(values))
                about = (simulated, outcome.table, outcome.sources or None, _note(outcome, metric))
                rows.append((game, outcome.method, *cell, *about))
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def _note(outcome: Outcome, metric: str) -> str | None:
    """Why a metric is absent for some or all seeds."""
    if outcome.note or len(outcome.values(metric)) == len(outcome.fits):
        return outcome.note
    if outcome.values(metric):
        return "some seeds have too few churners or payers, and are left out"
    fit, task = next(iter(outcome.fits.values())), METRICS[metric].task
    if fit.test[task.label].has_nulls():
        return "the game has no payments table"  # the only table of labels that is optional
    if all(task.learnable(part[task.label].to_numpy()) for part in (fit.validation, fit.test)):
        return f"it does not predict {task.name}"
    return _TOO_FEW.get(task, "the labels vary too little")
