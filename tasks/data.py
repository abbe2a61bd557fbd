"""Stages from raw logs to snapshots and labels."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from hashlib import file_digest
from pathlib import Path

import numpy as np
import polars as pl

from msdmt.data.features import join_parts, snapshot_at, snapshot_parts
from msdmt.data.game import Game
from msdmt.data.labels import training_labels
from msdmt.data.logs import Logs
from msdmt.data.reading import read_logs
from msdmt.data.snapshot import Snapshot
from msdmt.features.table import with_history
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
    read_logs(game, until, out)


@stage()
def snapshot_shards(out: Path, logs: Path, cutoff: date, shards: Sequence[int]) -> None:
    Snapshot.stack(snapshot_parts(Logs.load(logs), cutoff, shards)).save(out)


@stage()
def snapshot(out: Path, logs: Path, cutoff: date, parts: Sequence[Path]) -> None:
    """The snapshot and its labels. With no `parts`, it reads the shards itself."""
    opened = Logs.load(logs)
    pieces = [Snapshot.load(part) for part in parts]
    (join_parts(opened, cutoff, pieces) if pieces else snapshot_at(opened, cutoff)).save(out)
    training_labels(opened, cutoff).write_parquet(out / "labels.parquet")


@stage()
def history(out: Path, logs: Path, cutoff: date, snapshot: Path) -> None:
    columns = with_history(Logs.load(logs), cutoff, Snapshot.load(snapshot)).history
    np.save(out / "history.npy", np.stack(list(columns.values())))
    (out / "names.json").write_text(json.dumps(list(columns)))


@dataclass(frozen=True)
class StoredCohort:
    """The folders of a labelled snapshot and, if a method reads them, of its history features."""

    snapshot: Path
    history: Path | None

    def load(self) -> tuple[Snapshot, pl.DataFrame]:
        snapshot = Snapshot.load(self.snapshot)
        if self.history:
            names = json.loads((self.history / "names.json").read_text())
            columns = np.load(self.history / "history.npy", mmap_mode="r")
            snapshot = replace(snapshot, history=dict(zip(names, columns, strict=True)))
        return snapshot, pl.read_parquet(self.snapshot / "labels.parquet", glob=False)
