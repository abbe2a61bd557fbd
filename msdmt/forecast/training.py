"""From logs to a model, or to its backtest, in one process."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from msdmt.data.logs import Logs
from msdmt.forecast.local import LocalExperiment
from msdmt.forecast.method import FitContext
from msdmt.forecast.metrics import measure
from msdmt.forecast.model import Model
from msdmt.forecast.plan import FitPlan
from msdmt.forecast.predictions import Predictions, long_table
from msdmt.forecast.settings import TrainSettings
from msdmt.forecast.training_set import TrainingSet
from msdmt.notebook import ShownAsTable
from msdmt.settings import parse


def train(
    logs: Logs, cutoff: date | str | None = None, device: str = "cpu", **options: Any
) -> Model:
    """Fit a churn and payment model on the newest labels, as `msdmt train` does.

    Args:
        logs: From `read_logs`.
        cutoff: The newest cutoff to learn from. Default: the latest with complete labels.
        device: Where networks train: "cpu" or "cuda".
        **options: The command's options, as in its --config file: `row` (default "msdmt_plus"),
            `seed`, `network`, `training`, `most_cutoffs` and `training_cutoffs`.

    Returns:
        A model to `save` or to `score` with. Its expected payment is a mean, whatever the row.

    Raises:
        InputError: If the logs have nothing to learn, or the row cannot score new players.

    Example:
        >>> model = msdmt.train(logs, row="msdmt_multi", training={"epochs": 10})
        >>> model.save("trained/model")
    """
    settings = parse(TrainSettings, options, "train")
    experiment = LocalExperiment(logs, settings, cutoff, device)
    experiment.warn_of_unused_settings([settings.row], tested=False)
    plan = experiment.final_plan(settings.row, settings.seed)
    training = TrainingSet.of(experiment.cohorts(plan), plan.split)
    context = FitContext(plan.recipe, plan.settings, settings.seed, device)
    return Model.fit(logs, settings.row, plan.cutoffs, training, context)


@dataclass(frozen=True, repr=False)
class Backtest(ShownAsTable):
    """It also unpacks as `plan, fits`."""

    game: str
    simulated: bool
    cutoff: date
    plan: FitPlan
    """How the row was trained and tested."""
    fits: dict[str, Predictions]

    def __iter__(self) -> Iterator[Any]:
        return iter((self.plan, self.fits))

    @property
    def table(self) -> pl.DataFrame:
        """A row per method, and a column per metric."""
        rows = [{"method": name, **measure(fit)} for name, fit in self.fits.items()]
        return pl.DataFrame(rows).with_columns(simulated=self.simulated)

    @property
    def predictions(self) -> pl.DataFrame:
        """A row per method and test player, with the forecasts and the labels."""
        fits = {(name, self.plan.split.seed): fit for name, fit in self.fits.items()}
        return long_table(self.game, self.simulated, self.cutoff, fits)

    def _shown(self) -> tuple[str, pl.DataFrame, bool]:
        title = f"Backtest of {self.game} at {self.cutoff}, split by {self.plan.split.by}"
        return title, self.table, self.simulated


def backtest(
    logs: Logs, cutoff: date | str | None = None, device: str = "cpu", **options: Any
) -> Backtest:
    """Test a row and the baselines on a later period than they trained on, as `msdmt train` does.

    Args:
        logs: From `read_logs`.
        cutoff: The cutoff to test at. Default: the latest with complete labels.
        device: Where networks train: "cpu" or "cuda".
        **options: Those of `train`, and `split` and `test_seed`.

    Returns:
        The metrics as `.table`, and each test player's forecasts as `.predictions`. If the logs
        are too short for a split by time, it splits by players, and `.plan.split` says so.

    Example:
        >>> msdmt.backtest(logs, "2021-03-16").table
    """
    settings = parse(TrainSettings, options, "backtest")
    experiment, game = LocalExperiment(logs, settings, cutoff, device), logs.game
    experiment.warn_of_unused_settings([settings.row])
    fits = experiment.predictions(experiment.backtest_rows, settings.seed)
    plan = experiment.plan(settings.row, settings.seed)
    return Backtest(game.name, game.simulated, experiment.cutoff, plan, fits)
