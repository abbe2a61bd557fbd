"""The stages that write the reports of `train` and `score`."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

from msdmt.data.logs import Logs
from msdmt.forecast.model import Model
from msdmt.forecast.plan import FitPlan
from msdmt.forecast.predictions import Predictions
from tasks.stage import stage


@stage()
def train_report(
    out: Path, logs: Path, model: Path, cutoff: date, plan: FitPlan, fits: Mapping[str, Path]
) -> None:
    from msdmt.report import train  # a finished report needs no Matplotlib

    loaded = {name: Predictions.load(folder) for name, folder in fits.items()}
    train.train_report(Logs.load(logs), Model.load(model), cutoff, plan, loaded).save(out)


@stage()
def scores(
    out: Path,
    logs: Path,
    model: Path,
    cutoff: date | None,
    profiles: Path | None,
    earlier: Sequence[Path],
    content: object,
) -> None:
    """`content` is there for the key alone: the user's files, and the code of the model's row."""
    from msdmt.forecast.scoring import score
    from msdmt.report.score import write_scores

    opened = Logs.load(logs)
    write_scores(opened, score(Model.load(model), opened, cutoff, profiles), earlier, out)
