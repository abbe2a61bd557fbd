"""Options of the commands that fill the paper's tables."""

from pydantic import Field

from flows.options.common import Learning, NameOrPath, Options, Tracking
from msdmt.forecast.rows import choose_rows
from msdmt.forecast.settings import CompareSettings, TableSettings


class Fitting(Learning):
    wandb: Tracking = Field(default_factory=Tracking)

    def check(self) -> None:
        super().check()
        self.wandb.check()


class TableOptions(TableSettings, Fitting):
    games: list[NameOrPath] = Field(min_length=1)
    """Simulated games (act, ccg, division) or paths of game.yaml files."""

    @property
    def named_games(self) -> list[str]:
        return self.games

    def check(self) -> None:
        super().check()
        relations = [name for game in self.games for name in self.load(game).relations]
        choose_rows(relations, self.tables, self.rows)


class AblateOptions(TableOptions):
    pass


class NightlyOptions(TableOptions):
    baselines: bool = False
    """Also fit our baselines, set apart from the paper's rows."""


class CompareOptions(CompareSettings, TableOptions):
    pass


class DemoOptions(Options):
    wandb: Tracking = Field(default_factory=Tracking)
