"""From logs to a model, or to its backtest, in one process."""

from dataclasses import replace
from datetime import date

from msdmt.data.logs import Logs
from msdmt.data.splits import Split
from msdmt.errors import InputError
from msdmt.forecast.backtest import MOST_CUTOFFS, Plan, Trial
from msdmt.forecast.methods import METHODS, Exam
from msdmt.forecast.model import Model
from msdmt.forecast.predictions import Predictions
from msdmt.forecast.training_set import Labelled, TrainingSet, labelled
from msdmt.model.space import Hyperparameters

_DEFAULTS = Hyperparameters()


def train(
    logs: Logs,
    cutoff: date | None = None,
    settings: Hyperparameters = _DEFAULTS,
    seed: int = 0,
    device: str = "cpu",
    most_cutoffs: int = MOST_CUTOFFS,
) -> Model:
    """The model that `msdmt train` saves: fitted up to `cutoff`, by default the newest labelled."""
    plan = Plan.of(logs, cutoff, Split(seed=seed), most_cutoffs)
    return fit_model(logs, [labelled(logs, day) for day in plan.training], settings, seed, device)


def backtest(
    logs: Logs,
    cutoff: date | None = None,
    settings: Hyperparameters = _DEFAULTS,
    seed: int = 0,
    device: str = "cpu",
    most_cutoffs: int = MOST_CUTOFFS,
) -> tuple[Trial, dict[str, Predictions]]:
    """How `msdmt train` tests at `cutoff`, and the fit of `msdmt_plus` and of each baseline."""
    trial = Plan.of(logs, cutoff, Split(seed=seed), most_cutoffs).backtest
    exam = replace(exam_of(logs, trial), settings=settings, device=device)
    return trial, {name: method(exam) for name, method in METHODS.items()}


def exam_of(logs: Logs, trial: Trial) -> Exam:
    periods = {day: labelled(logs, day) for day in trial.cutoffs}
    return Exam.of(periods[trial.cutoff], [periods[day] for day in trial.training], trial.split)


def fit_model(
    logs: Logs, periods: list[Labelled], settings: Hyperparameters, seed: int, device: str
) -> Model:
    lessons = TrainingSet.of(periods, Split(by="time", seed=seed))  # which holds nobody out
    if not lessons.steps:
        raise InputError(
            f"There is nothing to learn: up to the cutoff {periods[0][0].cutoff}, nobody paid, and "
            "either nobody churned or everybody did. Use more logs, or another `windows.label`."
        )
    return Model.fit(logs, lessons, settings, seed, device)
