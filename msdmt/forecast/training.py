"""From logs to a model and its backtest, in one process."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, partial

from msdmt.data.labels import labels_at
from msdmt.data.logs import Logs
from msdmt.data.splits import Split
from msdmt.errors import InputError
from msdmt.forecast.backtest import MOST_CUTOFFS, Plan, Trial
from msdmt.forecast.features import Sheet
from msdmt.forecast.fit import Fit
from msdmt.forecast.lessons import Labelled, Lessons
from msdmt.forecast.methods import METHODS, Exam
from msdmt.forecast.model import Model
from msdmt.model.space import Hyperparameters

Periods = Callable[[date], Labelled]
_DEFAULTS = Hyperparameters()


@dataclass(frozen=True)
class Trained:
    model: Model
    plan: Plan
    backtest: dict[str, Fit]
    """`msdmt_plus` and the baselines, on `plan.backtest`."""


def train(
    logs: Logs,
    cutoff: date | None = None,
    settings: Hyperparameters = _DEFAULTS,
    seed: int = 0,
    device: str = "cpu",
    most_cutoffs: int = MOST_CUTOFFS,
) -> Trained:
    """Backtest at `cutoff`, by default the latest with labels, then fit on all labels up to it."""
    plan = Plan.of(logs, cutoff, Split(seed=seed), most_cutoffs)
    periods = cache(partial(labelled, logs))
    model = fit_model(logs, [periods(day) for day in plan.training], settings, seed, device)
    exam = replace(exam_of(plan.backtest, periods), settings=settings, device=device)
    return Trained(model, plan, {name: method(exam) for name, method in METHODS.items()})


def labelled(logs: Logs, cutoff: date) -> Labelled:
    return Sheet.at(logs, cutoff), labels_at(logs, cutoff)


def exam_of(trial: Trial, periods: Periods) -> Exam:
    return Exam.of(periods(trial.cutoff), [periods(day) for day in trial.training], trial.split)


def fit_model(
    logs: Logs, periods: list[Labelled], settings: Hyperparameters, seed: int, device: str
) -> Model:
    lessons = Lessons.of(periods, Split(by="time", seed=seed))  # which holds nobody out
    if not lessons.steps:
        raise InputError(
            f"There is nothing to learn: up to the cutoff {periods[0][0].cutoff}, nobody paid, and "
            "either nobody churned or everybody did. Use more logs, or another `windows.label`."
        )
    return Model.fit(logs, lessons, settings, seed, device)
