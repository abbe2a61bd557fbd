"""`msdmt demo`."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from flows.check import run_check
from flows.options.common import CheckOptions, Options
from flows.options.forecast import ScoreOptions, TrainOptions
from flows.options.profile import ProfileOptions
from flows.options.tables import CompareOptions, DemoOptions
from flows.options.tune import TuneOptions
from flows.profile import run_profile
from flows.runtime.command import command
from flows.runtime.delivery import CommandResult, deliver
from flows.runtime.run import Run
from flows.score import run_score
from flows.steps.tables import run_tables
from flows.steps.tracking import WandbLogger
from flows.train import run_train
from flows.tune import run_tune
from msdmt.report.page import Block, Link, Section, Text
from msdmt.settings import CONFIGS, parse, read_yaml

Chosen = TypeVar("Chosen", bound=Options)
_PRESET = CONFIGS / "demo.yaml"
_PARTS = {
    "check": "audits the logs and draws the paper's analysis.",
    "tune": "searches one row's settings with Optuna.",
    "train": "backtests and fits the model to deploy.",
    "score": "lists who will leave and what each player will pay.",
    "profile": "finds play styles in event sequences.",
}


@command
def demo(run: Run, options: DemoOptions) -> CommandResult:
    """Run everything once, on small simulated games."""
    presets = read_yaml(_PRESET)

    def preset(name: str, model: type[Chosen], /, **more: Any) -> Chosen:
        return parse(model, presets[name] | {"out": run.out / name} | more, _PRESET)

    training = preset("train", TrainOptions)
    scoring = preset("score", ScoreOptions, model=run.out / "train" / "model")
    comparing = preset("compare", CompareOptions, wandb=options.wandb, out=run.out)
    checking, profiling = preset("check", CheckOptions), preset("profile", ProfileOptions)
    tuning = preset("tune", TuneOptions, wandb=options.wandb)
    # Before any work, since --out may hold the results of a real game.
    for part in (training, comparing, checking, profiling, tuning):
        part.check()
    scoring.claim(run.out / "score").check()

    def check() -> None:
        deliver(run_check(run, checking), checking.claim(run.out / "check"))

    def tune() -> None:
        deliver(run_tune(run, tuning, logger), tuning.claim(run.out / "tune"))

    def forecast() -> None:
        deliver(run_train(run, training), training.claim(run.out / "train"))
        run_score(run, scoring)

    def profile() -> None:
        run_profile(run, profiling)

    with WandbLogger(run, options.wandb) as logger:
        tables = partial(run_tables, run, comparing, logger)
        branches: list[Callable[[], Any]] = [tables, check, tune, forecast, profile]
        filled, *_ = run.run_parallel(branches)
    return filled.deliver(comparing.claim(run.out), lead=[_introduction()])


def _introduction() -> Section:
    about = (
        "This page is the report of msdmt compare --ablations, on games so small, and trained so "
        "briefly, that differences between rows are mostly noise. The other commands ran too:"
    )
    blocks: list[Block] = [Text(text=about)]
    blocks += [
        Link(text=f"msdmt {name}", file=f"{name}/report.html", about=what)
        for name, what in _PARTS.items()
    ]
    return Section(title="The demo", blocks=blocks)
