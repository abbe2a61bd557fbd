"""Stages from raw logs to snapshots and labels."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from hashlib import file_digest
from pathlib import Path

import polars as pl

from msdmt.data.features import join_parts, snapshot_part
from msdmt.data.game import Game
from msdmt.data.labels import labels_at
from msdmt.data.logs import Logs
from msdmt.data.reading import read_logs
from msdmt.data.snapshot import Snapshot
from msdmt.simulate.generate import write_game, write_shard
from msdmt.simulate.world import World
from tasks.stage import stage


@stage()
def server(out: Path, world: World, index: int) -> None:
    write_shard(world, index, out)


@stage()
def raw_logs(out: Path, world: World, servers: Sequence[Path]) -> None:
    for folder in servers:
        for file in folder.glob("*/*"):
            link = out / file.relative_to(folder)
            link.parent.mkdir(exist_ok=True)
            link.hardlink_to(file)
    write_game(world, out)


def content_of(files: Sequence[Path]) -> list[tuple[Path, str]]:
    """Each of the user's files with a hash of it, so that a change redoes what depends on it."""

    def hashed(path: Path) -> tuple[Path, str]:
        with path.open("rb") as file:
            return path, file_digest(file, "sha256").hexdigest()

    with ThreadPoolExecutor() as threads:
        return list(threads.map(hashed, files))


@stage()
def logs(out: Path, game: Game, until: date | None, content: object) -> None:
    """`content` is there for the key alone."""
    read_logs(game, until, out).save(out)


@stage()
def snapshot_shard(out: Path, logs: Path, cutoff: date, shard: int) -> None:
    snapshot_part(Logs.load(logs), cutoff, shard).save(out)


@stage()
def snapshot(out: Path, logs: Path, cutoff: date, parts: Sequence[Path]) -> None:
    join_parts(Logs.load(logs), cutoff, [Snapshot.load(part) for part in parts]).save(out)


@stage()
def labels(out: Path, logs: Path, cutoff: date) -> None:
    labels_at(Logs.load(logs), cutoff).write_parquet(out / "labels.parquet")


@dataclass(frozen=True)
class Period:
    """The folders of a snapshot and of its labels."""

    snapshot: Path
    labels: Path

    def load_labels(self) -> pl.DataFrame:
        return pl.read_parquet(self.labels / "labels.parquet", glob=False)

    def load(self) -> tuple[Snapshot, pl.DataFrame]:
        return Snapshot.load(self.snapshot), self.load_labels()
