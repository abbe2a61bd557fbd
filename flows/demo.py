"""`msdmt demo`."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from flows.check import checked
from flows.options.common import CheckOptions, Options
from flows.options.forecast import ScoreOptions, TrainOptions
from flows.options.profile import ProfileOptions
from flows.options.tables import CompareOptions, DemoOptions
from flows.options.tune import TuneOptions
from flows.profile import profiled
from flows.runtime.command import command
from flows.runtime.delivery import Delivered, deliver
from flows.runtime.run import Run
from flows.score import scored
from flows.tables import fill
from flows.tracking import Mirror
from flows.train import trained
from flows.tune import tuned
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
def demo(run: Run, options: DemoOptions) -> Delivered:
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
        deliver(checked(run, checking), checking.claim(run.out / "check"))

    def tune() -> None:
        deliver(tuned(run, tuning, mirror), tuning.claim(run.out / "tune"))

    def forecast() -> None:
        deliver(trained(run, training), training.claim(run.out / "train"))
        scored(run, scoring)

    def profile() -> None:
        profiled(run, profiling)

    with Mirror(run, options.wandb) as mirror:
        tables = partial(fill, run, comparing, mirror)
        branches: list[Callable[[], Any]] = [tables, check, tune, forecast, profile]
        filled, *_ = run.together(branches)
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
