"""game.yaml: where a game's files are, and what their columns mean."""

import glob
import re
from datetime import date, time
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    field_validator,
    model_validator,
)

from msdmt.settings import Settings, parse, read_yaml


def _texts(value: Any) -> list[Any]:
    """One value or several, with YAML's booleans and dates spelled as files spell them."""
    values = value if isinstance(value, list | tuple) else [value]
    return [str(each).lower() if isinstance(each, bool | date) else each for each in values]


Texts = Annotated[list[str], BeforeValidator(_texts)]
Days = Annotated[int, Field(ge=1, le=3660)]
Check = Literal["gaps", "repeats", "amounts", "currencies", "ids", "leaks"]
_TABLES = ("events", "payments", "portrait", "aliases")
_ROLES = (
    *("player", "source", "target", "group", "alias", "time", "day", "amount", "quantity", "count"),
    *("weight", "end", "left", "event", "session", "character", "currency", "id"),
)
_ADDRESS = re.compile(r"(?i)^\s*[a-z][\w+.:-]+://|^[^/\\:]+:[^/\\]+@|(^|[\s;?&])(password|pwd)=")


class Windows(Settings):
    observe: Annotated[int, Field(ge=1, le=366)] = 7
    """Days before the cutoff that features see."""
    cohort: Days = 3
    """Players active in this many days before the cutoff are the cohort."""
    label: Days = 7
    """Days from the cutoff on that churn and payment are measured over."""
    social: Days = 180
    """Days before the cutoff in which a tie counts."""


class TableSpec(Settings):
    model_config = ConfigDict(hide_input_in_errors=True)

    path: str
    """A file, folder or glob of CSV, JSON, Parquet, Avro or Excel files, packed or not."""
    where: dict[str, Texts] = Field(default_factory=dict)
    """Keep the rows in which each of these columns has one of the given values."""
    exclude: dict[str, Texts] = Field(default_factory=dict)
    """Leave out the rows in which any of these columns has one of the given values."""
    defaults: dict[str, str] = Field(default_factory=dict)
    """What an empty cell of each of these columns holds. Files may lack such a column."""
    time_format: str | None = None
    """A strftime pattern, epoch_s, _ms, _us, _ns or _local, or excel. Default: detected."""
    encoding: str | None = None
    """Of text files, such as cp1252. Default: detected."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark of numbers written as text. Default: detected."""
    id: str | None = None
    """A column that identifies a row, so that repeats count once."""
    accept: list[Check] = Field(default_factory=list)
    """Checks of the audit to skip, because what they find in this table really happened."""

    @property
    def roles(self) -> dict[str, str]:
        """The column that plays each part, with those that a row cannot do without first."""
        roles = {role: name for role in _ROLES if (name := getattr(self, role, None))}
        return roles | {f"modifier{n}": m for n, m in enumerate(getattr(self, "modifiers", ()))}

    @property
    def used(self) -> list[str]:
        """The columns that are read for something other than features."""
        total = getattr(self, "total", None)
        return [*self.roles.values(), *filter(None, [total]), *self.where, *self.exclude]

    @property
    def names(self) -> list[str]:
        """Every column that the table names."""
        return [
            *self.used,
            *(getattr(self, "columns", None) or ()),
            *getattr(self, "categories", ()),
        ]

    @model_validator(mode="after")
    def _defaults_are_named(self) -> Self:
        for name in self.defaults.keys() - {*self.roles.values(), getattr(self, "total", None)}:
            raise ValueError(f"`defaults` has {name!r}, which is not one of the table's columns.")
        return self

    @model_validator(mode="before")
    @classmethod
    def _local(cls, values: Any) -> Any:
        path = values.get("path") if isinstance(values, dict) else values
        if isinstance(path, str) and _ADDRESS.search(path):  # never shown: it may hold a password
            raise ValueError(
                "`path` takes files on this machine, not a URL. Export the table first."
            )
        return values

    @field_validator("time_format")
    @classmethod
    def _known_format(cls, name: str | None) -> str | None:
        names = ("epoch_s", "epoch_ms", "epoch_us", "epoch_ns", "epoch_local", "excel")
        if name is not None and "%" not in name and name not in names:
            raise ValueError(f'use a pattern like "%d/%m/%Y %H:%M", or {", ".join(names)}.')
        return name

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except LookupError:
            raise ValueError(f"unknown encoding {name!r}. Use a name like cp1252.") from None
        return name


class Events(TableSpec):
    player: str
    time: str
    event: str | None = None
    """The event's name. Without it, all events are of one type."""
    count: str | None = None
    """How many events a row stands for."""
    session: str | None = None
    """Default: a new session starts after 30 minutes without an event."""
    character: str | None = None
    end: str | None = None
    """When the event ended, for rows that span time."""
    modifiers: Texts = Field(default_factory=list)
    """Columns that qualify an event in profiles, such as difficulty."""

    @field_validator("modifiers")
    @classmethod
    def _free_names(cls, names: list[str]) -> list[str]:
        for name in set(names) & {"player", "time", "day", "event", "session", "character", "end"}:
            raise ValueError(f"{name!r} is a name of ours. Rename that column in the export.")
        return list(dict.fromkeys(names))


class Payments(TableSpec):
    player: str
    time: str
    amount: str
    """Negative for a refund."""
    quantity: str | None = None
    total: str | None = None
    """A column that, where it is filled, stands in place of `amount` times `quantity`."""
    scale: PositiveFloat = 1.0
    """Multiplies every amount: 0.01 for cents, 0.000001 for micros."""
    currency: str | None = None
    rates: dict[str, PositiveFloat] = Field(default_factory=dict)
    """What one unit of each currency is worth in the currency of the results."""
    since: date | None = None
    """The export is complete from this game day on. Default: judged from its first payment."""
    until: date | None = None
    """The export is complete before this game day. Default: judged from its last payment."""

    @model_validator(mode="after")
    def _rates_need_currency(self) -> Self:
        if self.rates and not self.currency:
            raise ValueError("`rates` needs `currency`, the column that holds their keys.")
        return self


class Portrait(TableSpec):
    player: str
    day: str | None = None
    """The game day that a row sums up."""
    columns: Texts | None = None
    """The columns to use as features. Default: all the others."""
    categories: dict[str, Texts] = Field(default_factory=dict)
    """Text columns, with the values that each get a 0/1 feature."""
    fixed: bool = False
    """Declares that a table with no `day` was already so before every cutoff."""

    @model_validator(mode="after")
    def _dated(self) -> Self:
        _require_date(self.day, self.fixed, "day")
        return self


class Relation(TableSpec):
    source: str | None = None
    target: str | None = None
    player: str | None = None
    group: str | None = None
    """Players who share a value of this column are tied to each other."""
    time: str | None = None
    left: str | None = None
    """When the player left the group, or the tie ended. Empty while it lasts."""
    weight: str | None = None
    directed: bool = False
    """Whether a tie from a to b differs from one from b to a, in the statistics."""
    fixed: bool = False
    """Declares that a table with no `time` was already so before every cutoff."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        given = [key for key in ("source", "target", "player", "group") if getattr(self, key)]
        if given not in (["source", "target"], ["player", "group"]):
            raise ValueError("name either `source` and `target`, or `player` and `group`.")
        _require_date(self.time, self.fixed, "time")
        if self.left and not self.time:
            raise ValueError("`left` needs `time`, the column of when each tie began.")
        return self


class Aliases(TableSpec):
    alias: str
    """Another id of the player, such as a device's, that other tables may use."""
    player: str
    prefix: str | None = None
    """Text that other tables may put before an alias, such as Mixpanel's `$device:`."""


def _require_date(column: str | None, fixed: bool, key: str) -> None:
    if column is None and not fixed:
        raise ValueError(
            f"with no `{key}` column, this table can leak what happened after the cutoff. "
            f"Add `{key}`, or `fixed: true` if all of it was known before every cutoff."
        )
    if column is not None and fixed:
        raise ValueError(f"`fixed` is for a table with no `{key}`. Remove one of the two.")


class Game(Settings):
    model_config = ConfigDict(hide_input_in_errors=True)

    format_version: Literal[1] = 1
    name: str = "game"
    """Default: the file's name, or its folder's if the file is game.yaml."""
    simulated: bool = False
    """Marks every result as simulated."""
    truth: str | None = None
    """A simulated game's true probabilities: a glob of Parquet files."""
    timezone: str = "UTC"
    """Of game days, and of timestamps that carry no zone."""
    day_start: time = time(0)
    """The local time at which a game day starts."""
    since: date | None = None
    """Only game days from this on are read. Default: the first event's day."""
    until: date | None = None
    """Only game days before this are read. Default: the last event's day."""
    lag_days: Annotated[int, Field(ge=0, le=366)] = 0
    """For exports that keep filling in: moves the default `until` back."""
    windows: Windows = Field(default_factory=Windows)
    events: Events
    payments: Payments | None = None
    portrait: Portrait | None = None
    aliases: Aliases | None = None
    relations: dict[str, Relation] = Field(default_factory=dict)

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            same = [zone for zone in available_timezones() if zone.lower() == name.lower()]
            if not same:
                raise ValueError(f"unknown zone {name!r}. Use a name like Asia/Tokyo.") from None
            return same[0]

    @field_validator("day_start", mode="before")
    @classmethod
    def _clock_time(cls, value: Any) -> time:
        clock = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(:00)?", str(value))
        if not clock:
            raise ValueError(f'{value!r} is not a time of day. Write it like "08:00".')
        return time(int(clock[1]), int(clock[2]))

    @property
    def tables(self) -> dict[str, TableSpec]:
        """Every table that the game has, by its key in game.yaml."""
        main = {key: getattr(self, key) for key in _TABLES}
        relations = {f"relations.{name}": table for name, table in self.relations.items()}
        return {key: table for key, table in {**main, **relations}.items() if table}


def load_game(path: str | Path) -> Game:
    """Read a game.yaml, or the one in a folder. Its paths become absolute."""
    path = Path(path).expanduser().absolute()
    if path.is_dir():
        path /= "game.yaml"
    name = path.resolve().parent.name if path.stem == "game" else path.stem
    values = parse(Game, {"name": name} | read_yaml(path), path).model_dump()
    tables = [values[key] for key in _TABLES]
    for table in filter(None, [*tables, *values["relations"].values()]):
        table["path"] = _absolute(table["path"], path.parent)
    if values["truth"]:
        values["truth"] = _absolute(values["truth"], path.parent)
    return Game.model_validate(values)


def _absolute(pattern: str, folder: Path) -> str:
    """Brackets in the folder's name, or in an existing file's, are not part of the glob."""
    path = Path(pattern).expanduser()
    if (folder / path).exists():
        return glob.escape(str(folder / path))
    return str(glob.escape(str(folder)) / path)
