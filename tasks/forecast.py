"""The stages of our own methods, of `train` and of `score`. Each loads its own heavy libraries."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

import polars as pl

from msdmt.data.logs import Logs
from msdmt.data.splits import Split
from msdmt.features.table import Sheet
from msdmt.forecast.backtest import Trial
from msdmt.forecast.predictions import Predictions
from msdmt.forecast.training_set import Labelled, TrainingSet, labelled
from msdmt.model.space import Hyperparameters
from tasks.stage import stage


@stage()
def sheet(out: Path, logs: Path, cutoff: date) -> None:
    known, labels = labelled(Logs.load(logs), cutoff)
    known.save(out)
    labels.write_parquet(out / "labels.parquet")


def _labelled(folder: Path) -> Labelled:
    return Sheet.load(folder), pl.read_parquet(folder / "labels.parquet", glob=False)


@stage()
def trees(out: Path, training: Sequence[Path], split: Split) -> None:
    from msdmt.forecast.ensemble.trees import Trees

    lessons = TrainingSet.of([*map(_labelled, training)], split)
    for name, content in Trees.fit(lessons, split.seed).files().items():
        (out / name).write_bytes(content)


@stage(trains=True)
def method(
    out: Path,
    name: str,
    test: Path,
    training: Sequence[Path],
    split: Split,
    trees: Path | None,
    settings: Hyperparameters,
    device: str,
) -> None:
    from msdmt.forecast.ensemble.trees import Trees
    from msdmt.forecast.methods import METHODS, Exam

    grown = Trees.from_files({f.name: f.read_bytes() for f in trees.iterdir()}) if trees else None
    exam = Exam.of(_labelled(test), [*map(_labelled, training)], split)
    METHODS[name](replace(exam, settings=settings, device=device, grown=grown)).save(out)


@stage(trains=True)
def model(
    out: Path,
    logs: Path,
    training: Sequence[Path],
    settings: Hyperparameters,
    seed: int,
    device: str,
) -> None:
    from msdmt.forecast.training import fit_model

    fit_model(Logs.load(logs), [*map(_labelled, training)], settings, seed, device).save(out)


@stage()
def train_report(
    out: Path, logs: Path, model: Path, trial: Trial, fits: Mapping[str, Path]
) -> None:
    from msdmt.forecast.model import Model
    from msdmt.report import train

    loaded = {name: Predictions.load(folder) for name, folder in fits.items()}
    train.train_report(Logs.load(logs), Model.load(model), trial, loaded).save(out)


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
    """`content` stands for the user's files, and is there for the key alone."""
    from msdmt.forecast.model import Model
    from msdmt.forecast.scoring import score
    from msdmt.report.score import write_scores

    opened = Logs.load(logs)
    write_scores(opened, score(Model.load(model), opened, cutoff, profiles), earlier, out)
