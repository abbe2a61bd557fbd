"""The stages that build a snapshot and its labels."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from msdmt.data.features import join_parts, snapshot_at, snapshot_parts
from msdmt.data.labels import training_labels
from msdmt.data.logs import Logs
from msdmt.data.snapshot import Snapshot
from tasks.stage import stage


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
