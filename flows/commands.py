"""The commands that are flows. Each one listed here gets its flags, a deployment and a form."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from flows.options.common import CheckOptions, SimulateOptions
from flows.options.forecast import ScoreOptions, TrainOptions
from flows.options.profile import ProfileOptions
from flows.options.services import CleanOptions, ServeOptions, WorkerOptions
from flows.options.tables import AblateOptions, CompareOptions, DemoOptions, NightlyOptions
from flows.options.tune import TuneOptions
from msdmt.settings import Settings


@dataclass(frozen=True)
class Command:
    name: str
    options: type[Settings]
    summary: str

    def load(self) -> Any:
        """Imported late, since Prefect takes seconds to load."""
        return resolve_name(f"flows.{self.name}:{self.name}")


COMMANDS = [
    Command("demo", DemoOptions, "Run everything once, on small simulated games."),
    Command("simulate", SimulateOptions, "Write the raw logs of a simulated game."),
    Command("check", CheckOptions, "Audit a game's logs, and draw the paper's analysis."),
    Command("compare", CompareOptions, "Fit the paper's ten methods, and our baselines."),
    Command("ablate", AblateOptions, "Fit the paper's seven ablations."),
    Command("nightly", NightlyOptions, "Rerun the ablations, and compare with earlier nights."),
    Command("tune", TuneOptions, "Search a row's settings with Optuna."),
    Command("train", TrainOptions, "Backtest and fit the model to deploy."),
    Command("score", ScoreOptions, "Score current players with a trained model."),
    Command("profile", ProfileOptions, "Find play styles in event sequences."),
]

SERVICES = [
    Command("serve", ServeOptions, "Serve the Prefect UI, every flow, and the schedules."),
    Command("worker", WorkerOptions, "Start workers on this machine, for a Dask scheduler."),
    Command("clean", CleanOptions, "Free cached work."),
]
