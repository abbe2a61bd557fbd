"""Seconds for an epoch, validation included, on made-up snapshots of unlike shapes. One core."""

import argparse
import time
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from msdmt.data.snapshot import Snapshot
from msdmt.forecast.rows import find_row
from msdmt.model.objective import PaperObjective
from msdmt.model.settings import NetworkSettings, TrainingSettings
from msdmt.model.tasks import CHURN, PAYMENT
from msdmt.model.training import train

ROWS = ["portrait", "behavior", "behavior_lstm", "social", "msdmt_multi"]


@dataclass(frozen=True)
class Shape:
    players: int = 2000
    days: int = 7
    day_length: int = 150
    types: int = 326
    ties: int = 15
    spread: float = 1.0
    """The log-normal sigma of a day's length."""


SHAPES = {
    "ordinary": Shape(),
    "sparse sessions": Shape(players=20_000, day_length=2, types=5, ties=2),
    "long windows": Shape(days=90, day_length=12),
    "dense graph": Shape(players=10_000, day_length=10, ties=1000),
    "large vocabulary": Shape(types=50_000),
    "a few very long days": Shape(spread=2.2),
}


def examples_of(shape):
    rng, grid = np.random.default_rng(0), (shape.players, shape.days)
    lengths = rng.lognormal(0, shape.spread, grid) * (rng.random(grid) < 0.6)
    lengths = np.ceil(lengths * 0.6 * shape.day_length / lengths.mean()).astype(np.int64)
    shares = 1 / np.arange(1, shape.types + 1)
    events = rng.choice(shape.types, lengths.sum(), p=shares / shares.sum()).astype(np.uint16)
    ends = rng.integers(shape.players, size=(2, shape.players * shape.ties // 2), dtype=np.int32)
    ties = sparse.coo_array((ends[0] != ends[1], ends), shape=(shape.players,) * 2).tocsr()
    snapshot = Snapshot(
        players=[*map(str, range(shape.players))],
        features=[*map(str, range(40))],
        portrait=rng.random((*grid, 40), np.float32),
        event_names=[*map(str, range(shape.types))],
        events=events,
        day_lengths=lengths,
        graphs={"ties": ties + ties.T},
    )
    targets = rng.integers(2, size=(shape.players, 2)).astype(np.float32)
    return snapshot, targets, rng.random(shape.players) < 0.15


def epoch(examples, row):
    sources, ends = find_row(row, ["ties"]).recipe([], best="ties").sources, []
    train(
        *examples,
        sources,
        PaperObjective([CHURN, PAYMENT], 0.7),
        NetworkSettings(),
        TrainingSettings(epochs=2),
        on_epoch=lambda _: ends.append(time.process_time()),
    )
    return ends[1] - ends[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help=f"of: {', '.join(SHAPES)}")
    torch.set_num_threads(1)
    print(f"{'':22}", *(f"{title:>13}" for title in ["players", "events", "ties", *ROWS]))
    for name in parser.parse_args().shapes or SHAPES:
        examples = examples_of(SHAPES[name])
        seen = examples[0]
        sizes = (len(seen.players), len(seen.events), seen.graphs["ties"].nnz // 2)
        times = (f"{epoch(examples, row):13.2f}" for row in ROWS)
        print(f"{name:22}", *(f"{size:13,}" for size in sizes), *times, flush=True)


if __name__ == "__main__":
    main()
