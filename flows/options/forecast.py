"""Options of `train` and `score`."""

from datetime import date
from typing import Literal

from pydantic import Field, NonNegativeInt

from flows.options.common import Labelled, OneGame, UserPath
from msdmt.data.game import Game
from msdmt.model.settings import NetworkSettings, TrainingSettings


class TrainOptions(OneGame, Labelled):
    writes = ()

    seed: NonNegativeInt = 0
    """Draws the validation players and the starting weights."""
    most_cutoffs: int = Field(12, ge=1, le=52)
    """The most cutoffs to learn from. A large game uses fewer."""
    split: Literal["time"] = "time"
    """The backtest is in time. If the logs are too short, it says so and splits by player."""
    network: NetworkSettings = Field(default_factory=NetworkSettings)
    training: TrainingSettings = Field(default_factory=TrainingSettings)
    test_seed: NonNegativeInt | None = None
    """Test only on the players whom the `tune` that set this held out."""

    def check(self) -> None:
        from msdmt.forecast.card import require_room

        super().check()
        if self.out:
            require_room(self.out, self.subject)


class ScoreOptions(OneGame):
    writes = ("scores.csv", "scores.parquet", "lapsed.csv", "history/*.parquet")

    model: UserPath
    """The folder that `train` wrote."""
    cutoff: date | None = None
    """Score the players as they were at the start of this game day. Default: the logs' end."""
    profiles: UserPath | None = None
    """The folder that `profile` wrote, to add each player's profile."""

    def check(self) -> None:
        from msdmt.forecast.card import Card
        from msdmt.forecast.hindsight import require_own  # loads Polars

        super().check()
        card = Card.load(self.model)
        if isinstance(game := self.load(self.game), Game):
            card.require_game(game)
        if self.out:
            require_own(self.out, game.name)
        if cutoff := self.cutoff or self.until:
            card.require_cutoff(cutoff)
        if self.profiles:
            from msdmt.profiles.saved import SavedProfiles  # loads Polars

            SavedProfiles.load(self.profiles)
