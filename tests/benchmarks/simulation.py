"""Speed and memory of the simulator: `python -m tests.benchmarks.simulation`.

Each case writes its servers, with every table and the truth, from two one-thread workers.
"""

import os
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from msdmt.simulate.generate import write_shard
from msdmt.simulate.world import load_world
from tests.benchmarks.memory import peak_gb

CASES = [
    ("act", {"players": 800}),
    ("act", {"players": 8000}),
    ("ccg", {"players": 8000}),
    ("division", {}),
    ("act", {"players": 2000, "days": 366}),
]


def timed_shard(world, folder, index):
    wall, cpu = time.time(), time.process_time()
    write_shard(world, index, folder)
    peak = peak_gb()
    return wall, time.time(), time.process_time() - cpu, peak


def measure(game, changes):
    world = load_world(game, **changes)
    with TemporaryDirectory() as folder, ProcessPoolExecutor(2, get_context("spawn")) as pool:
        shards = pool.map(partial(timed_shard, world, Path(folder)), range(world.shards))
        starts, stops, cpu, peaks = zip(*shards, strict=True)
        millions = pl.scan_parquet(f"{folder}/events/*").select(pl.len()).collect().item() / 1e6
    return {
        "game": game,
        "players": world.players,
        "days": world.days,
        "servers": world.shards,
        "M events": millions,
        "M/s": millions / (max(stops) - min(starts)),
        "M/CPU s": millions / sum(cpu),
        "GB/worker": max(peaks),
    }


if __name__ == "__main__":
    os.environ |= {"POLARS_MAX_THREADS": "1", "OMP_NUM_THREADS": "1"}
    with pl.Config(float_precision=2, tbl_hide_column_data_types=True):
        print(pl.DataFrame([measure(*case) for case in CASES]))
