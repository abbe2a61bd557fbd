"""The stage that fits one row and tests it."""

from dataclasses import dataclass, replace
from pathlib import Path

from msdmt.data.splits import Split
from msdmt.forecast.experiment import Fold, Predictor
from msdmt.forecast.method import FitContext
from msdmt.forecast.settings import Recipe
from msdmt.model.space import Hyperparameters
from tasks.snapshots import StoredCohort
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
    out: Path,
    inputs: FitInputs,
    test: StoredCohort,
    base: tuple[str, Path] | None,
    keep: bool,
    device: str,
) -> None:
    """`base` is the method and the folder of the fit that this one builds on.

    With `keep`, the fitted method is saved beside its predictions, for others to build on.
    """
    fold, context = inputs.fold(test), inputs.context(device)
    if base:
        files = {file.name: file.read_bytes() for file in (base[1] / "method").iterdir()}
        context = replace(context, base=Predictor.load(base[0], files).method)
    predictor = Predictor.fit(fold.training, context)
    fold.predict(predictor).save(out)
    if keep:
        (out / "method").mkdir()
        for name, content in predictor.save().items():
            (out / "method" / name).write_bytes(content)
