"""The stage that fits one row and saves it as a model."""

from datetime import date
from pathlib import Path

from msdmt.data.logs import Logs
from msdmt.forecast.model import Model
from msdmt.forecast.training_set import TrainingSet
from tasks.fits import FitInputs
from tasks.stage import stage


@stage(trains=True)
def final_model(
    out: Path, logs: Path, row: str, cutoffs: list[date], inputs: FitInputs, device: str
) -> None:
    training = TrainingSet.of([cohort.load() for cohort in inputs.training], inputs.split)
    Model.fit(Logs.load(logs), row, cutoffs, training, inputs.context(device)).save(out)
