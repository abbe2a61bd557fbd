"""Options of the commands that fill the paper's tables."""

from typing import Literal

from pydantic import Field

from flows.options.common import Learning, NameOrPath, Options, Tracking
from msdmt.errors import unknown
from msdmt.forecast.rows import known_rows


class Fitting(Learning):
    split: Literal["players", "time"] = "players"
    """Test on a fifth of the players, as the paper does, or on a later cutoff than training saw."""
    training_cutoffs: int = Field(2, ge=1, le=52)
    """In a split by time, how many earlier cutoffs the paper's rows train on."""
    wandb: Tracking = Field(default_factory=Tracking)

    def check(self) -> None:
        super().check()
        self.wandb.check()


class TableOptions(Fitting):
    games: list[NameOrPath] = Field(min_length=1)
    """Simulated games (act, ccg, division) or paths of game.yaml files."""
    seeds: int = Field(5, ge=1, le=100)
    """Repeats of each row, each with its own split and starting weights."""
    rows: list[str] = Field(default_factory=list)
    """Fit only these rows. Default: all."""
    baselines: bool = True
    """Also fit our baselines, set apart from the paper's rows."""

    @property
    def named_games(self) -> list[str]:
        return self.games

    @property
    def tables(self) -> list[str]:
        """Keys of configs/rows.yaml."""
        return ["ablations"] + ["baselines"] * self.baselines

    def check(self) -> None:
        super().check()
        relations = [name for game in self.games for name in self.load(game).relations]
        valid = known_rows(self.tables, relations)
        for row in set(self.rows) - set(valid):
            raise unknown("row", row, valid)


class AblateOptions(TableOptions):
    pass


class NightlyOptions(TableOptions):
    baselines: bool = False
    """Also fit our baselines, set apart from the paper's rows."""


class CompareOptions(TableOptions):
    ablations: bool = False
    """Also fill the table of ablations."""

    @property
    def tables(self) -> list[str]:
        ours = ["baselines", "predictors"] * self.baselines
        return ["methods"] + ["ablations"] * self.ablations + ours


class DemoOptions(Options):
    wandb: Tracking = Field(default_factory=Tracking)
