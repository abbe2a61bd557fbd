"""Options of `train` and `score`."""

from datetime import date
from typing import Literal

from pydantic import NonNegativeInt

from flows.options.common import Learning, OneGame, UserPath
from msdmt.data.game import Game


class TrainOptions(OneGame, Learning):
    writes = ()

    seed: NonNegativeInt = 0
    """Draws the validation players and the starting weights."""
    split: Literal["time"] = "time"
    """The backtest is in time. If the logs are too short, it says so and splits by player."""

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
