"""The stages that fit one row: to test it, or to save it."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from msdmt.data.logs import Logs
from msdmt.data.splits import Split
from msdmt.forecast.experiment import Fold, Predictor
from msdmt.forecast.method import FitContext
from msdmt.forecast.model import Model
from msdmt.forecast.settings import Recipe
from msdmt.forecast.training_set import TrainingSet
from msdmt.model.space import Hyperparameters
from tasks.data import StoredCohort
from tasks.stage import stage


@dataclass(frozen=True)
class FitInputs:
    recipe: Recipe
    code: str
    """A digest of the recipe's method, so that editing one method refits no other."""
    settings: Hyperparameters
    split: Split
    training: list[StoredCohort]

    def fold(self, test: StoredCohort) -> Fold:
        cohorts = {each: each.load() for each in {test, *self.training}}
        return Fold.of(cohorts[test], self.split, [cohorts[each] for each in self.training])

    def context(self, device: str) -> FitContext:
        return FitContext(self.recipe, self.settings, self.split.seed, device)


@stage(trains=True)
def fit(
    out: Path, inputs: FitInputs, test: StoredCohort, base: tuple[str, Path] | None, device: str
) -> None:
    """`base` is the method and the folder of the fit that this one builds on."""
    fold, context = inputs.fold(test), inputs.context(device)
    if base:
        files = {file.name: file.read_bytes() for file in (base[1] / "method").iterdir()}
        context = replace(context, base=Predictor.load(base[0], files).method)
    predictor = Predictor.fit(fold.training, context)
    fold.predict(predictor).save(out)
    (out / "method").mkdir()
    for name, content in predictor.save().items():
        (out / "method" / name).write_bytes(content)


@stage(trains=True)
def model(
    out: Path, logs: Path, row: str, cutoffs: list[date], inputs: FitInputs, device: str
) -> None:
    training = TrainingSet.of([cohort.load() for cohort in inputs.training], inputs.split)
    Model.fit(Logs.load(logs), row, cutoffs, training, inputs.context(device)).save(out)
