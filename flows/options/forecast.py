"""Options of `train` and `score`."""

from datetime import date
from typing import Literal

from pydantic import Field, NonNegativeInt

from flows.options.common import Labelled, OneGame, UserPath
from msdmt.data.game import Game
from msdmt.model.settings import NetworkSettings, TrainingSettings


class TrainOptions(OneGame, Labelled):
    seed: NonNegativeInt = 0
    """Draws the validation players and the starting weights."""
    most_cutoffs: int = Field(12, ge=1, le=52)
    """The most cutoffs to learn from. A large game uses fewer."""
    split: Literal["time"] = "time"
    """The backtest is in time. If the logs are too short, it says so and splits by player."""
    network: NetworkSettings = Field(default_factory=NetworkSettings)
    training: TrainingSettings = Field(default_factory=TrainingSettings)
    test_seed: NonNegativeInt | None = None
    """If the test splits by player, hold out the same players as the `tune` that set this."""

    def check(self) -> None:
        from msdmt.forecast import store

        super().check()
        if self.out:
            store.require_replaceable(self.out / store.FOLDER)


class ScoreOptions(OneGame):
    model: UserPath
    """The folder that `train` wrote."""
    cutoff: date | None = None
    """Score the players as they were at the start of this game day. Default: the logs' end."""
    profiles: UserPath | None = None
    """The folder that `profile` wrote, to add each player's profile."""

    def check(self) -> None:
        from msdmt.forecast.card import Card

        super().check()
        card = Card.load(self.model)
        if isinstance(game := self.load(self.game), Game):
            card.require_game(game)
        if cutoff := self.cutoff or self.until:
            card.require_cutoff(cutoff)
        if self.profiles:
            from msdmt.profiles.saved import SavedProfiles  # loads Polars

            SavedProfiles.load(self.profiles)
