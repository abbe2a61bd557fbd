"""What to fit, and how to split the logs. Light enough for `--help` to load."""

from typing import Any, Literal

from pydantic import Field, NonNegativeInt

from msdmt.model.settings import NetworkSettings, Sources, TrainingSettings
from msdmt.model.space import Hyperparameters
from msdmt.settings import Settings


class Recipe(Settings):
    """A fully resolved row. Rows with equal recipes share one fit."""

    method: str
    """The import path of its `Method`."""
    sources: Sources
    networks: tuple[tuple[str, ...], ...]
    """The tasks of each network to train."""
    options: dict[str, Any] = Field(default_factory=dict)
    """The method's own."""
    history: bool = False
    """Whether its snapshots need their tabular features."""
    calibrate: bool = False
    """Whether payment must be a mean, even where the method's own is not."""


class FitSettings(Settings):
    """What every command that fits shares, and so what a study's best.yaml may hold."""

    split: Literal["players", "time"] = "players"
    """Test on a fifth of the players, as the paper does, or on a later cutoff than training saw."""
    training_cutoffs: int = Field(2, ge=1, le=52)
    """How many cutoffs the paper's rows train on, in a split by time or to be saved."""
    most_cutoffs: int = Field(12, ge=1, le=52)
    """The most cutoffs that our own methods learn from. A large game uses fewer."""
    test_seed: NonNegativeInt | None = None
    """Test on the same players for every seed. `tune` sets it, as it has seen all the others."""
    network: NetworkSettings = Field(default_factory=NetworkSettings)
    training: TrainingSettings = Field(default_factory=TrainingSettings)

    @property
    def hyperparameters(self) -> Hyperparameters:
        return Hyperparameters(network=self.network, training=self.training)


class TrainSettings(FitSettings):
    row: str = "msdmt_plus"
    """The method to save: any row of the tables that can score new players."""
    seed: NonNegativeInt = 0
    """Draws the validation players and the starting weights."""
    split: Literal["players", "time"] = "time"
    """How to backtest. If the logs are too short for time, it says so and splits by players."""


class TableSettings(FitSettings):
    seeds: int = Field(5, ge=1, le=100)
    """Repeats of each row, each with its own split and starting weights."""
    rows: list[str] = Field(default_factory=list)
    """Fit only these rows. Default: all."""
    baselines: bool = True
    """Also fit our baselines, set apart from the paper's rows."""

    @property
    def tables(self) -> list[str]:
        """Keys of configs/rows.yaml."""
        return ["ablations", "baselines"] if self.baselines else ["ablations"]


class CompareSettings(TableSettings):
    ablations: bool = False
    """Also fill the table of ablations."""

    @property
    def tables(self) -> list[str]:
        paper = ["methods", "ablations"] if self.ablations else ["methods"]
        return [*paper, "baselines", "predictors"] if self.baselines else paper
