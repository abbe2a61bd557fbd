"""What to profile: the period, the activity map and how patterns are mined."""

from datetime import date
from pathlib import Path
from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from msdmt.data.sessions import SESSION_GAP_MINUTES
from msdmt.errors import unknown
from msdmt.patterns.settings import Mining
from msdmt.settings import Settings


class Activities(Settings):
    """How raw events become the steps of a session."""

    map: dict[str, list[str]] = Field(default_factory=dict)
    """Each activity with the raw events that mean it."""
    others: Literal["keep", "drop"] = "keep"
    """Whether events that the map does not name are activities of their own."""
    ignore: list[str] = Field(default_factory=list)
    """Raw events to leave out, such as heartbeats."""
    modifiers: list[str] | None = None
    """Which of game.yaml's `events.modifiers` tell steps apart. Default: all."""
    collapse_repeats: bool = False
    """Count a run of one step as a single step."""
    session_gap: float = Field(default=SESSION_GAP_MINUTES, gt=0)
    """Idle minutes that end a session, where the logs name no session."""

    @model_validator(mode="after")
    def _one_meaning_each(self) -> Self:
        meaning = dict.fromkeys(self.ignore, "ignore")
        for activity, events in self.map.items():
            for event in events:
                if meaning.setdefault(event, activity) != activity:
                    raise ValueError(
                        f"{event!r} is under both {meaning[event]!r} and {activity!r}. Keep one."
                    )
        return self


class PeriodSettings(Settings):
    """The settings that mining depends on."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    from_: date | None = Field(default=None, alias="from")
    """The first game day to profile. Default: the first of the logs."""
    to: date | None = None
    """The last game day to profile, included. Default: the last of the logs."""
    activities: Activities = Activities()
    mining: Mining = Mining()

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.from_ and self.to and self.to < self.from_:
            raise ValueError(f"`to` ({self.to}) is before `from` ({self.from_}). Swap them.")
        return self


class ProfileSettings(PeriodSettings):
    """Find play styles in a period of the logs, or apply saved ones to it."""

    cutoff: date | None = None
    """Where churn and spend are measured from. Default: as late as the period and logs allow."""
    designers: Path | None = None
    """The designers' file: patterns to keep, the clustering, names and merges."""
    model: Path | None = None
    """Saved profiles to apply instead of finding new ones."""


def require_modifiers(asked: list[str], available: list[str]) -> None:
    for name in asked:
        if name not in available:
            raise unknown("modifier", name, available or ["those in game.yaml's events.modifiers"])
