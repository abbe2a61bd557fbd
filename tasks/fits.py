"""The stages that fit one row on one split."""

from collections.abc import Sequence
from pathlib import Path

from msdmt.data.splits import Split
from msdmt.forecast.rows import Recipe
from msdmt.model.settings import NetworkSettings, TrainingSettings
from tasks.data import Period
from tasks.stage import stage


@stage(trains=True)
def fit(
    out: Path,
    test: Period,
    earlier: Sequence[Period],
    split: Split,
    recipe: Recipe,
    network: NetworkSettings,
    training: TrainingSettings,
    device: str,
) -> None:
    from msdmt.forecast.experiment import Fold, fit_recipe  # only workers need torch

    fold = Fold.of(test.load(), split, [period.load() for period in earlier])
    fit_recipe(fold, recipe, network, training, split.seed, device).save(out)
