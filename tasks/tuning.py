"""The stage that writes the report of `msdmt tune`."""

from pathlib import Path

import optuna

from msdmt.settings import write_yaml
from tasks.stage import stage
from tasks.study import open_study
from tasks.tables import GameRecord


@stage()
def tuning_report(
    out: Path,
    study: str,
    trials: int,
    row: str,
    game: GameRecord,
    improved: bool,
    best: dict[str, object],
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
    write_tuning(game.load(), row, rows, importances, improved, out)
    write_yaml(best, out / "best.yaml")
