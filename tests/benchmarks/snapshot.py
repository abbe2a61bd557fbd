"""From raw files to a snapshot: events per second and peak memory, for each way to lay files out.

python -m tests.benchmarks.snapshot [--events 20000000] [--game path/to/game.yaml]

The made-up logs have the shape of the full `act` game: 42 days, 326 event types, about 270 events
on a player's day, 69 portrait columns, and a tie for every 100 events.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from msdmt.data.cutoffs import labelled_cutoff
from msdmt.data.features import snapshot_at
from msdmt.data.reading import read_logs
from msdmt.settings import write_yaml

DAYS, DAY_LENGTH, SERVER_EVENTS = 42, 270, 8_000_000
START = 18_000 * 86_400
LAYOUTS = ("a file a server", "a file a day", "a file a day, CSV")


def draw(rng, players, days):
    """The events and portrait rows of the days, two in three, on which these players play."""
    player, day = (each.ravel() for each in np.meshgrid(players, days, indexing="ij"))
    plays = rng.random(len(day)) < 2 / 3
    player, day = player[plays], day[plays]
    opens = START + day * 86_400 + rng.integers(0, 70_000, len(day))
    seconds = opens[:, None] + rng.integers(0, 40, (len(day), DAY_LENGTH)).cumsum(axis=1)
    names = pl.Series([f"event_type_{number}" for number in range(326)], dtype=pl.Categorical)
    events = {
        "player": np.repeat(player, DAY_LENGTH),
        "time": pl.Series(seconds.ravel() * 1000).cast(pl.Datetime("ms", "UTC")),
        "event": names.gather(rng.integers(0, 326, seconds.size)),
        "session": np.repeat(player * DAYS + day, DAY_LENGTH),
    }
    portrait = {f"column_{n}": rng.integers(0, 100, len(day)).astype("f4") for n in range(69)}
    keys = {"player": player, "day": pl.Series(18_000 + day).cast(pl.Date)}
    return pl.DataFrame(events), pl.DataFrame(keys | portrait)


def make(folder, events, layout):
    rng = np.random.default_rng(0)
    players, days = np.arange(int(events * 1.5 / DAYS / DAY_LENGTH)), np.arange(DAYS)
    if layout == LAYOUTS[0]:
        parts = [(some, days) for some in np.array_split(players, -(-events // SERVER_EVENTS))]
    else:
        parts = [(players, [day]) for day in days]
    for number, part in enumerate(parts):
        log, portrait = draw(rng, *part)
        if layout != LAYOUTS[0]:
            log = log.sort("time").with_columns(pl.col("player", "event").cast(pl.String))
        write = log.write_csv if "CSV" in layout else log.write_parquet
        write(folder / f"events-{number:02}")
        portrait.write_parquet(folder / f"portrait-{number:02}")
    ties = {end: rng.choice(players, events // 100) for end in "ab"}
    pl.DataFrame(ties).with_columns(time=START).write_parquet(folder / "team")
    roles = {role: role for role in ("player", "time", "event", "session")}
    game = {
        "events": {"path": "events-*", **roles},
        "portrait": {"path": "portrait-*", "player": "player", "day": "day"},
        "relations": {"team": {"path": "team", "source": "a", "target": "b", "time": "time"}},
    }
    write_yaml(game, folder / "game.yaml")


def measure(game):
    wall, cpu = time.perf_counter(), time.process_time()
    logs = read_logs(game)
    read = time.perf_counter()
    snapshot_at(logs, labelled_cutoff(logs))
    done, cpu = time.perf_counter(), time.process_time() - cpu
    millions = logs.contents.rows["events"] / 1e6
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return millions, read - wall, done - read, millions / (done - wall), millions / cpu, peak


def alone(function, *args):
    """In a new process, so that the peak memory is this call's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=20_000_000)
    parser.add_argument("--layout", type=int, nargs="*", default=range(len(LAYOUTS)))
    parser.add_argument("--game", type=Path, help="measure this game.yaml instead")
    options = parser.parse_args()
    titles = ("M events", "read s", "snapshot s", "M events/s", "per CPU s", "peak GB")
    print(f"{'':22}" + "".join(f"{title:>12}" for title in titles))
    for name in [options.game.name] if options.game else [LAYOUTS[n] for n in options.layout]:
        with TemporaryDirectory() as folder:
            if not options.game:
                alone(make, Path(folder), options.events, name)
            figures = alone(measure, options.game or Path(folder))
        print(f"{name:22}" + "".join(f"{figure:12.2f}" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
