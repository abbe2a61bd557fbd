"""The stage that runs one trial of `msdmt tune`."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import optuna
from pydantic import BaseModel

from msdmt.errors import InputError
from msdmt.forecast.experiment import Predictor
from msdmt.forecast.predictions import Curves, validation_loss
from tasks.fits import FitInputs
from tasks.snapshots import StoredCohort
from tasks.stage import stage
from tasks.study import open_study


class TrialResult(BaseModel):
    state: Literal["COMPLETE", "PRUNED", "FAIL"]
    curves: Curves


def result_of(folder: Path) -> TrialResult:
    return TrialResult.model_validate_json((folder / "trial.json").read_bytes())


@stage(trains=True)
def trial(
    out: Path, study: str, number: int, inputs: FitInputs, test: StoredCohort, device: str
) -> None:
    running = optuna.Trial(open_study(study), number)
    result = TrialResult(state="COMPLETE", curves={})

    def report(network: str, epoch: tuple[int, float, float]) -> None:
        result.curves.setdefault(network, []).append((*epoch,))
        # A row's second network takes steps of its own, the same in every trial.
        step = 10_000 * (len(result.curves) - 1) + epoch[0]
        running.report(validation_loss(result.curves), step)
        last = len(result.curves) == len(inputs.recipe.networks)
        if epoch[0] > 1 and last and running.should_prune():
            raise optuna.TrialPruned

    try:
        Predictor.fit(inputs.fold(test).training, replace(inputs.context(device), on_epoch=report))
    except optuna.TrialPruned:
        result.state = "PRUNED"
    except FloatingPointError:  # settings that diverge are a finding, not a fault
        result.state = "FAIL"
    if result.state == "COMPLETE" and not result.curves:
        raise InputError("There is nothing to tune: the training players all have the same labels.")
    (out / "trial.json").write_text(result.model_dump_json())
