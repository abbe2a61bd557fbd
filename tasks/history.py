"""The stage that computes a snapshot's history features."""

import json
from datetime import date
from pathlib import Path

import numpy as np

from msdmt.data.logs import Logs
from msdmt.data.snapshot import Snapshot
from msdmt.features.table import with_history
from tasks.stage import stage


@stage()
def history_features(out: Path, logs: Path, cutoff: date, snapshot: Path) -> None:
    columns = with_history(Logs.load(logs), cutoff, Snapshot.load(snapshot)).history
    np.save(out / "history.npy", np.stack(list(columns.values())))
    (out / "names.json").write_text(json.dumps(list(columns)))
