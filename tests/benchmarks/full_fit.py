"""Full-size simulated `act`: its snapshot, then one `msdmt_multi` fit over its densest relation.

Each has a process of its own. The fit runs on one core, from loading to the test predictions.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import torch

from msdmt.data.cutoffs import labelled_cutoff
from msdmt.data.features import snapshot_at
from msdmt.data.labels import labels_at
from msdmt.data.reading import read_logs
from msdmt.data.snapshot import Snapshot
from msdmt.data.splits import Split
from msdmt.forecast.experiment import Fold, fit_recipe
from msdmt.forecast.metrics import measure
from msdmt.forecast.rows import find_row
from msdmt.model.settings import NetworkSettings, TrainingSettings
from msdmt.simulate.generate import simulate
from msdmt.simulate.world import load_world
from tests.benchmarks.memory import alone, peak_gb


def spent(start):
    peak = peak_gb()
    return f"{time.perf_counter() - start:.0f} s, {peak:.2f} GB"


def prepare(game, folder):
    start = time.perf_counter()
    logs = read_logs(game)
    cutoff = labelled_cutoff(logs)
    snapshot_at(logs, cutoff).save(folder)
    labels_at(logs, cutoff).write_parquet(folder / "labels.parquet")
    print(f"Snapshot from {logs.contents.rows['events']:,} events: {spent(start)}", flush=True)


def fit(folder):
    torch.set_num_threads(1)
    start = time.perf_counter()
    snapshot = Snapshot.load(folder)
    fold = Fold.of((snapshot, pl.read_parquet(folder / "labels.parquet")), Split())
    recipe = find_row("msdmt_multi", ["team"]).recipe(["churn", "payment"], best="team")
    fitted = fit_recipe(fold, recipe, NetworkSettings(), TrainingSettings())
    [curve] = fitted.curves.values()
    print(f"{len(snapshot.players):,} players, {len(snapshot.events):,} events")
    print(f"{len(curve)} epochs, {spent(start)}, AUC {measure(fitted)['auc']:.3f}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        game = alone(simulate, load_world("act"), Path(scratch) / "logs")
        alone(prepare, game, Path(scratch))
        alone(fit, Path(scratch))
