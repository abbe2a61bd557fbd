"""A game's logs, validated and normalised: a folder of tables that are read when asked for."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, Self

import polars as pl
from pydantic import BaseModel, ValidationError

from msdmt.data.audit.findings import Findings
from msdmt.data.days import within
from msdmt.data.game import Game
from msdmt.errors import InputError


def shard_pool() -> ThreadPoolExecutor:
    """Threads to work on shards in: no more than Polars may use, and few, to bound memory."""
    return ThreadPoolExecutor(min(pl.thread_pool_size(), 3))


class Contents(BaseModel):
    """What reading found. Everything else in the folder is a table."""

    format_version: Literal[1] = 1
    game: Game
    first_day: date
    until: date
    payment_span: tuple[date, date]
    """The days that the payments export covers: from the first, up to the second."""
    shards: int
    event_types: int
    """Over all days: only a bound for any one window."""
    portrait_features: list[str]
    rows: dict[str, int]
    """How many rows each table's files hold."""
    notes: list[str]
    findings: Findings = Findings()


class Logs:
    """Every table stops before `until`. Events and `daily` also start at `first_day`."""

    def __init__(
        self, folder: Path, contents: Contents, owner: TemporaryDirectory[str] | None = None
    ) -> None:
        self.folder, self.contents, self._owner = folder, contents, owner
        self.game, self.findings = contents.game, contents.findings
        self.first_day, self.until = contents.first_day, contents.until
        self.notes = contents.notes + self.findings.notes
        """Everything that was left out or merged, with counts."""
        self._portrait_names = {
            f"f{number}": name
            for number, name in enumerate(contents.portrait_features)
            if name not in self.findings.leaks
        }
        self.portrait_features = list(self._portrait_names.values())

    def __repr__(self) -> str:
        name = f"{self.game.name} (simulated)" if self.game.simulated else self.game.name
        rows = ", ".join(f"{count:,} {table}" for table, count in self.contents.rows.items())
        return f"<Logs of {name}, from {self.first_day} until {self.until}. Rows: {rows}>"

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        try:
            contents = Contents.model_validate_json(Path(folder, "logs.json").read_bytes())
        except (OSError, ValidationError):
            raise InputError(f"{folder} holds no saved logs. Read the game again.") from None
        return cls(Path(folder), contents)

    def save(self, folder: str | Path) -> None:
        if Path(folder).resolve() != self.folder.resolve():
            shutil.copytree(self.folder, folder, dirs_exist_ok=True)

    def scan(self, name: str) -> pl.LazyFrame:
        """A stored table, such as `events-0`, with its text still coded as it is on disk."""
        path = self.folder / f"{name}.arrow"
        if self._owner:
            # An open file outlives a temporary folder, so `read_logs(game).daily` can be used.
            with path.open("rb") as file:
                table = pl.scan_ipc(file)
        else:
            table = pl.scan_ipc(path, glob=False, hive_partitioning=False)
        if name.startswith(("events", "daily")):  # a schema with many ids is slow to read
            return table.filter(within(self.first_day, self.until))
        if name.startswith("portrait"):
            table = table.select(pl.col("^(player|day)$"), *self._portrait_names)
        dated = "day" in table.collect_schema()
        return table.filter(within(date.min, self.until)) if dated else table

    def _as_text(self, name: str) -> pl.LazyFrame:
        return self.scan(name).with_columns(pl.col(pl.Categorical).cast(pl.String))

    def _each(self, name: str) -> list[pl.LazyFrame]:
        return [self.scan(f"{name}-{shard}") for shard in range(self.contents.shards)]

    @cached_property
    def shards(self) -> list[pl.LazyFrame]:
        """Events by player and time. Each shard's players follow the last shard's."""
        names = {f"modifier{n}": name for n, name in enumerate(self.game.events.modifiers)}
        text = pl.exclude("time", "day", "end", "count").cast(pl.String)
        return [shard.with_columns(text).rename(names) for shard in self._each("events")]

    @cached_property
    def daily(self) -> pl.LazyFrame:
        """player, day, the features in `msdmt.data.daily`; by player and day."""
        return pl.concat(self._each("daily"))

    @cached_property
    def payments(self) -> pl.DataFrame | None:
        """player, time, day, amount; by player and time. It may start before `first_day`."""
        return self.scan("payments").collect() if self.game.payments else None

    @cached_property
    def portrait(self) -> pl.LazyFrame | None:
        """player, day (unless the table is fixed), then `portrait_features` as Float32."""
        if not self.game.portrait:
            return None
        return pl.concat(self._each("portrait")).rename(self._portrait_names)

    @cached_property
    def relations(self) -> dict[str, pl.LazyFrame]:
        """source and target, or player and group; day unless fixed; left and weight if declared."""
        return {name: self._as_text(f"relation-{n}") for n, name in enumerate(self.game.relations)}
