"""What a model was trained on, and so which logs and cutoffs it can score."""

from datetime import date, timedelta
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from msdmt.data.game import Game
from msdmt.errors import InputError
from msdmt.forecast.model.store import read_files
from msdmt.forecast.rows import table_rows
from msdmt.outputs.owner import Owner

FILE = "card.json"
_ENOUGH_PERIODS = 8
_ADDED_KEYS = {"events.count": "left out"}
"""What cards mean that were saved before these keys existed."""


class Shape(BaseModel):
    """What in a game.yaml decides the meaning of features and labels."""

    settings: dict[str, str]
    """Must be the same at scoring."""
    tables: list[str]
    """Must be there at scoring; more do no harm."""
    owner: Owner | None = None
    """Whose model it is, which decides what saving it may replace."""

    @classmethod
    def of(cls, game: Game) -> Self:
        values: dict[str, object] = {
            "timezone": game.timezone,
            "day_start": f"{game.day_start:%H:%M}",
            **{
                f"windows.{key}": getattr(game.windows, key)
                for key in ("observe", "cohort", "label")
            },
        }
        for key in ("event", "session", "end", "count"):
            values[f"events.{key}"] = "set" if getattr(game.events, key) else "left out"
        if game.relations:
            values["windows.social"] = game.windows.social
        settings = {key: str(value) for key, value in values.items()}
        return cls(settings=settings, tables=list(game.tables), owner=Owner.of(game))


class Reference(BaseModel):
    """A feature's histogram among the newest training players, to measure drift against."""

    edges: list[float]
    counts: list[int]
    median: float | None


class Card(BaseModel):
    row: str = "msdmt_plus"
    game: str
    simulated: bool
    shape: Shape
    first_day: date
    cutoffs: list[date]
    """Those trained on, newest first."""
    label_days: int
    portrait: list[str]
    events: list[str]
    """Every event name seen in training."""
    references: dict[str, Reference]
    amount_variance: float
    """Of a payer's payment over its forecast."""
    revenue_swing: float
    """How much the logarithm of revenue per player varied between cutoffs."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.model_validate_json(read_files(folder)[FILE])

    @property
    def method(self) -> str:
        """The import path of the row's method, from our own configuration."""
        if self.row not in (rows := table_rows([])):
            raise InputError(f"The model is of an unknown row, {self.row!r}. Upgrade msdmt.")
        return rows[self.row].method

    @property
    def labels_until(self) -> date:
        return self.cutoffs[0] + timedelta(self.label_days)

    def require_game(self, game: Game) -> None:
        shape = Shape.of(game)
        if missing := [table for table in self.shape.tables if table not in shape.tables]:
            raise self.misfit(f"it needs `{missing[0]}`, which game.yaml lacks", "Add that table")
        for key, value in (_ADDED_KEYS | self.shape.settings).items():
            if (found := shape.settings.get(key)) != value:
                cause = f"`{key}` was {value} in training, and is {found} here"
                raise self.misfit(cause, "Change it back")

    def require_cutoff(self, cutoff: date) -> None:
        if cutoff < self.labels_until:
            raise InputError(
                f"The model learned from labels up to {self.labels_until}, so at {cutoff} it has "
                f"already seen the answers. Score at {self.labels_until} or later, or train with "
                f"--until {cutoff}."
            )

    def require_history(self, first_day: date, cutoff: date) -> list[str]:
        """In a short export, veterans would pass for newcomers. One a little short is warned of."""
        shortest = (self.cutoffs[-1] - self.first_day).days
        needed, held = min(shortest, _ENOUGH_PERIODS * self.label_days), (cutoff - first_day).days
        if held < needed:
            cause = f"it needs {needed} days of history, and they hold {held} before {cutoff}"
            raise self.misfit(cause, "Export earlier days too")
        if held >= shortest:
            return []
        return [
            f"The logs hold {held} days of history, and the model was trained on {shortest} or "
            "more, so tenure and totals look too small. Export earlier days too, or train again."
        ]

    def misfit(self, cause: str, remedy: str) -> InputError:
        return InputError(
            f"The model of {self.game!r} does not fit these logs: {cause}. "
            f"{remedy}, or train a new model."
        )
