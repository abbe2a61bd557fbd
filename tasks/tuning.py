"""The stages of `msdmt tune`: one trial, and the report."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Literal

import optuna
from pydantic import BaseModel

from msdmt.data.splits import Split
from msdmt.errors import InputError
from msdmt.forecast.predictions import Curves, validation_loss
from msdmt.forecast.rows import Recipe
from msdmt.model.space import Hyperparameters
from msdmt.settings import write_yaml
from tasks.data import Period
from tasks.stage import stage
from tasks.study import open_study
from tasks.tables import GameRecord


class TrialResult(BaseModel):
    state: Literal["COMPLETE", "PRUNED", "FAIL"]
    curves: Curves


def result_of(folder: Path) -> TrialResult:
    return TrialResult.model_validate_json((folder / "trial.json").read_bytes())


def content_of(period: Period) -> str:
    """Names a study's data by its values, so that the study resumes under a later release."""
    snapshot, labels = period.load()
    content = sha256(repr([snapshot.features, snapshot.event_names, labels.rows()]).encode())
    ties = [part for graph in snapshot.graphs.values() for part in graph.nonzero()]
    for array in (snapshot.portrait, snapshot.events, snapshot.day_lengths, *ties):
        content.update(array.tobytes())
    return content.hexdigest()


@stage(trains=True)
def trial(
    out: Path,
    study: str,
    number: int,
    test: Period,
    earlier: Sequence[Period],
    split: Split,
    recipe: Recipe,
    settings: Hyperparameters,
    device: str,
) -> None:
    from msdmt.forecast.experiment import Fold, train_recipe  # only workers need torch

    running = optuna.Trial(open_study(study), number)
    result = TrialResult(state="COMPLETE", curves={})

    def report(tasks: Sequence[str], epoch: tuple[int, float, float]) -> None:
        result.curves.setdefault("+".join(tasks), []).append((*epoch,))
        # A row's second network takes steps of its own, the same in every trial.
        step = 10_000 * (len(result.curves) - 1) + epoch[0]
        running.report(validation_loss(result.curves), step)
        if epoch[0] > 1 and len(result.curves) == len(networks) and running.should_prune():
            raise optuna.TrialPruned

    fold = Fold.of(test.load(), split, [period.load() for period in earlier])
    if not (networks := [tasks for tasks in recipe.networks if any(map(fold.can_learn, tasks))]):
        raise InputError("There is nothing to tune: the training players all have the same labels.")
    try:
        list(
            train_recipe(
                fold, recipe, settings.network, settings.training, split.seed, device, report
            )
        )
    except optuna.TrialPruned:
        result.state = "PRUNED"
    except FloatingPointError:  # settings that diverge are a finding, not a fault
        result.state = "FAIL"
    (out / "trial.json").write_text(result.model_dump_json())


@stage()
def tuning_report(
    out: Path, study: str, trials: int, row: str, game: GameRecord, best: dict[str, object]
) -> None:
    """`trials` is there for the key alone."""
    from msdmt.report.tuning import TrialRow, write_tuning

    opened = open_study(study)
    rows = [
        TrialRow(
            each.number, each.state.name, each.value, each.params, each.user_attrs.get("curves", {})
        )
        for each in opened.trials
    ]
    enough = len({each.loss for each in rows if each.state == "COMPLETE"}) > 3
    importances = optuna.importance.get_param_importances(opened) if enough else {}
    write_tuning(game.load(), row, rows, importances, out)
    write_yaml(best, out / "best.yaml")
