"""The description of a simulated game. Settings only."""

from collections.abc import Iterable
from datetime import date, time, timedelta
from math import ceil
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import available_timezones

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from msdmt.errors import InputError, unknown
from msdmt.settings import CONFIGS, Settings, merge, parse, read_yaml
from msdmt.simulate.content import (
    Column,
    Measure,
    Modifier,
    Routine,
    Share,
    SimulatedRelation,
    Style,
)

DAY_START = time(8)
WINDOWS = {"observe": 7, "cohort": 3, "label": 7, "social": 180}
TABLES = ("events", "payments", "portrait", "truth", "styles")
"""The folders of a simulated game, beside one for each relation."""
Strength = Annotated[float, Field(ge=0, le=5)]
Logit = Annotated[float, Field(ge=-20, le=20)]
FileName = Annotated[str, Field(pattern=r"^[\w-]+$")]


class Effects(Settings):
    """The strength of each planted signal. Zero removes it."""

    trend: Strength = 1
    """Falling rewards drive players away. Only the portrait shows rewards."""
    order: Strength = 1
    """Bored players repeat steps in runs, and leave. Only the sequences show order."""
    contagion: Strength = 1
    """A circle shares its mood and its wealth. Only the graph shows circles."""
    styles: Share = 1
    """How far play follows the player's style."""


class Lifecycle(Settings):
    """How players come, play and go."""

    arrivals: float = Field(default=0.02, ge=0, le=1)
    """Newcomers each day, as a share of the players who were there at the start."""
    engagement: Logit = 1.5
    """The typical player's log-odds of playing on a day."""
    spread: Strength = 2
    """How much engagement differs between players."""
    departure: Logit = -5
    """The typical veteran's daily log-odds of stopping."""
    novice: Logit = 2.5
    """Added to those log-odds on arrival. It fades over a week or two."""
    farewell: Share = 0.4
    """The share of those who stop who first spend their hoard."""
    lapse: Share = 0.4
    """The share of the rest who only take a break."""
    comeback: float = Field(default=0.08, ge=0, le=0.9)
    """The daily chance that a break ends."""


class Economy(Settings):
    """What players buy."""

    prices: list[PositiveFloat] = Field(
        default=[0.99, 4.99, 9.99, 19.99, 49.99, 99.99], min_length=1
    )
    """The price points. Wealthy players choose dearer ones."""
    appetite: Logit = -4
    """The typical player's log-odds of buying, at each of a day's few chances."""

    @field_validator("prices")
    @classmethod
    def _cheapest_first(cls, prices: list[float]) -> list[float]:
        return sorted(prices)


class World(Settings):
    """A simulated game."""

    name: str
    players: int = Field(default=2000, ge=20, le=100_000_000)
    """How many players to aim for."""
    counted: Literal["cohort", "everyone"] = "cohort"
    """Whom `players` counts: the cohort at the latest labelled cutoff, or all in the logs."""
    server_size: int = Field(default=2000, ge=20, le=3000)
    """The most of those players on one server."""
    days: int = Field(default=35, ge=14, le=366)
    until: date = date(2020, 1, 6)
    """The day after the last one logged."""
    timezone: str = "UTC"
    seed: int = Field(default=0, ge=0)
    rollouts: int = Field(default=64, ge=1, le=1000)
    """Futures simulated from each weekly cutoff to find the truth."""
    effects: Effects = Effects()
    lifecycle: Lifecycle = Lifecycle()
    economy: Economy = Economy()
    circle_size: float = Field(default=30, ge=2)
    """Counted players in a circle of friends, and at most a tenth of the server."""
    relations: dict[FileName, SimulatedRelation] = Field(default_factory=dict)
    day_length: float = Field(default=100, ge=2, le=2000)
    """Mean events on a day of play."""
    sessions: float = Field(default=2, ge=1, le=6)
    """Mean sessions on a day of play."""
    pace: float = Field(default=15, ge=0.1, le=3600)
    """Mean seconds between events."""
    opening: str = Field(default="login", min_length=1)
    """The first event of every session."""
    closing: str | None = None
    """The last event of every session."""
    characters: int = Field(default=1, ge=1, le=100)
    """Characters per player. With more than one, events name the character."""
    routines: dict[str, Routine] = Field(min_length=1, max_length=100)
    modifiers: dict[str, Modifier] = Field(default_factory=dict)
    styles: dict[str, Style] = Field(default={"ordinary": Style(share=1)}, min_length=1)
    overlap: float = Field(default=0.1, ge=0, le=0.25)
    """The mean share of a player's sessions that are played in a second style."""
    quirks: NonNegativeFloat = Field(default=0.3, le=3)
    """How much the weight of a routine differs between players of one style."""
    portrait: dict[str, Column] = Field(default_factory=dict)

    @property
    def shards(self) -> int:
        return ceil(self.players / self.server_size)

    @property
    def first_day(self) -> date:
        return self.until - timedelta(self.days)

    @property
    def cutoffs(self) -> range:
        """The weekly cutoffs that have a truth, in days from the first. The last is `until`."""
        return range(WINDOWS["observe"] + self.days % 7, self.days + 1, 7)

    @property
    def event_names(self) -> list[str]:
        runs = [run for routine in self.routines.values() for run in routine.runs()]
        ends = [self.opening, self.closing or self.opening]
        return sorted({name for run in [*runs, ends] for name in run})

    @field_validator("timezone")
    @classmethod
    def _zone_exists(cls, zone: str) -> str:
        if zone not in available_timezones():
            raise ValueError(f"unknown time zone {zone!r}. Use a name such as Europe/Berlin.")
        return zone

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        for style in self.styles.values():
            _require("routine", style.routines, self.routines)
            _require("style", style.moves, self.styles)
            _require("modifier", style.modifiers, self.modifiers)
            for name, values in style.modifiers.items():
                _require(f"value of {name}", values, self.modifiers[name].values)
        for modifier in self.modifiers.values():
            _require("event", modifier.events, self.event_names)
        sources = [column.of for column in self.portrait.values()]
        _require("routine or measure", sources, [*self.routines, *get_args(Measure)])
        _forbid("routine", self.routines, get_args(Measure))
        _forbid("modifier", self.modifiers, ["player", "time", "event", "session", "character"])
        _forbid("portrait column", self.portrait, ["player", "day"])
        _forbid("relation", self.relations, TABLES)
        if all(routine.trigger for routine in self.routines.values()):
            raise ValueError("every routine has a trigger. Add one that players can choose.")
        return self


def _require(kind: str, names: Iterable[str], valid: Iterable[str]) -> None:
    if missing := sorted(set(names) - set(valid)):
        raise unknown(kind, missing[0], valid)


def _forbid(kind: str, names: Iterable[str], taken: Iterable[str]) -> None:
    if clashes := sorted(set(names) & set(taken)):
        raise ValueError(f"the name {clashes[0]!r} is reserved. Rename that {kind}.")


def built_in_games() -> list[str]:
    return sorted(path.stem for path in (CONFIGS / "games").glob("*.yaml"))


def is_world(path: str | Path) -> bool:
    """Whether this file describes a game to simulate, and not logs to read."""
    return Path(path).is_file() and "routines" in read_yaml(Path(path))


def load_world(
    name_or_path: str | Path,
    players: int | None = None,
    days: int | None = None,
    seed: int | None = None,
    **changes: Any,
) -> World:
    """A built-in game or a user's YAML file, with `changes` laid over it."""
    built_in = name_or_path in built_in_games()
    path = CONFIGS / "games" / f"{name_or_path}.yaml" if built_in else Path(name_or_path)
    if not is_world(path):
        raise InputError(
            f"{name_or_path} is not a simulated game. Choose from {', '.join(built_in_games())}, "
            "or give the path of a YAML file that has `routines`."
        )
    sizes = {"players": players, "days": days, "seed": seed}
    changes |= {key: value for key, value in sizes.items() if value is not None}
    return parse(World, merge({"name": path.stem} | read_yaml(path), changes), name_or_path)
