"""Putting events in order of player and time: our external sort against Polars' streaming one.

python -m tests.benchmarks.sorting [--millions 17]

Ours is all of `read_logs` on the events alone, so it also validates, sums up days and audits.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from msdmt.data.game import Game
from msdmt.data.reading import read_logs
from tests.benchmarks.memory import alone, peak_gb
from tests.benchmarks.snapshot import Shape, make

ROLES = ("player", "time", "event", "session")


def ours(folder):
    events = {"path": str(folder / "events-*")} | {role: role for role in ROLES}
    read_logs(Game.model_validate({"name": "sorting", "events": events}))


def polars(folder):
    events = pl.scan_parquet(folder / "events-*")
    events.sort(ROLES[:3]).sink_ipc(folder / "sorted", compression="lz4")


def measure(sort, folder):
    start = time.process_time()
    sort(folder)
    return time.process_time() - start, peak_gb()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=float, default=17)
    with TemporaryDirectory() as folder:
        alone(make, Path(folder), Shape(parser.parse_args().millions, by_server=True))
        for sort in (ours, polars):
            seconds, peak = alone(measure, sort, Path(folder))
            print(f"{sort.__name__:8}{seconds:6.1f} CPU s{peak:6.2f} GB at peak", flush=True)


if __name__ == "__main__":
    main()
