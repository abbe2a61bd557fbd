"""Options of `train` and `score`."""

from datetime import date
from pathlib import Path

from flows.options.common import Learning, OneGame, UserPath
from msdmt.data.game import Game
from msdmt.forecast.rows import deployable_row
from msdmt.forecast.settings import TrainSettings
from msdmt.outputs.claim import Claim


class TrainOptions(TrainSettings, OneGame, Learning):
    def check(self) -> None:
        super().check()
        deployable_row(self.row, list(self.load(self.game).relations))

    def claim(self, out: Path) -> Claim:
        return Claim(out, self.owners(), ["report.html"])

    def claims(self, out: Path) -> list[Claim]:
        from msdmt.forecast.model import store  # loads Polars

        return [store.model_claim(out / store.FOLDER, *self.owners()), self.claim(out)]


class ScoreOptions(OneGame):
    writes = ("scores.csv", "scores.parquet", "lapsed.csv", "report.html")

    model: UserPath
    """The folder that `train` wrote."""
    cutoff: date | None = None
    """Score the players as they were at the start of this game day. Default: the logs' end."""
    profiles: UserPath | None = None
    """The folder that `profile` wrote, to add each player's profile."""

    def claim(self, out: Path, cutoff: date | None = None) -> Claim:
        """Scores of an earlier day than those in `out` go to the history alone."""
        from msdmt.forecast.scoring.monitoring import FOLDER, is_superseded  # loads Polars

        writes = list(self.writes)
        if cutoff := cutoff or self.cutoff or self.until:
            latest = [] if is_superseded(cutoff, out) else writes
            writes = [*latest, f"{FOLDER}/{cutoff}.parquet"]
        return Claim(out, self.owners(), writes, adds_to=[*self.writes, f"{FOLDER}/*.parquet"])

    def check(self) -> None:
        from msdmt.forecast.model.card import Card

        super().check()
        card = Card.load(self.model)
        if isinstance(game := self.load(self.game), Game):
            card.require_game(game)
        if cutoff := self.cutoff or self.until:
            card.require_cutoff(cutoff)
        if self.profiles:
            from msdmt.profiles.saved import SavedProfiles  # loads Polars

            SavedProfiles.load(self.profiles)
