"""From raw files to a snapshot: events per second and peak memory, by layout, format and shape.

python -m tests.benchmarks.snapshot [--scale 1] [--only CSV sparse] [--game path/to/game.yaml ...]

Unless a row says otherwise, the made-up logs have the shape of the full `act` game: 42 days, 326
event types, 270 events on a player's day, 69 portrait columns, and a tie for every 100 events. They
are Parquet, a file a day in order of time, with ids as text.
"""

import argparse
import time
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from msdmt.data.cutoffs import labelled_cutoff
from msdmt.data.features import snapshot_at
from msdmt.data.reading import read_logs
from msdmt.settings import write_yaml
from tests.benchmarks.memory import alone, peak_gb

FIRST_DAY, SERVER_EVENTS = 18_000, 8_000_000
WRITERS = {
    "parquet": pl.DataFrame.write_parquet,
    "csv": pl.DataFrame.write_csv,
    "gzip": lambda log, path: log.write_csv(
        path, compression="gzip", compression_level=1, check_extension=False
    ),
    "json": pl.DataFrame.write_ndjson,
}


@dataclass(frozen=True)
class Shape:
    millions: float
    by_server: bool = False
    format: str = "parquet"
    days: int = 42
    plays: float = 2 / 3
    """The chance that a player plays on a day."""
    day_length: int = 270
    types: int = 326
    columns: int = 69
    observe: int = 7
    ties: float = 0.01
    """For each event."""
    guild: int = 0
    """Members in each, if there are guilds."""
    long_ids: bool = False
    """Whether sessions, and each row, have a long id of text."""


SHAPES = {
    "a file a server, a tenth": Shape(2, by_server=True),
    "a file a server": Shape(20, by_server=True),
    "a file a day": Shape(20),
    "CSV": Shape(5, format="csv"),
    "gzipped CSV": Shape(5, format="gzip"),
    "JSON Lines": Shape(3, format="json"),
    "text ids on rows, sessions": Shape(4, long_ids=True),
    "sparse: 6 events a player": Shape(5, plays=1 / 21, day_length=3, columns=0),
    "observe: 60": Shape(8, days=75, observe=60, day_length=40),
    "dense ties, guilds of 900": Shape(5, day_length=8, columns=0, ties=1, guild=900),
    "50,000 event types": Shape(8, types=50_000),
}
SIMULATED = "simulated act"


def draw(rng, shape, players, days):
    """The events and the portrait of these players on these days."""
    player, day = (each.ravel() for each in np.meshgrid(players, days, indexing="ij"))
    plays = rng.random(len(day)) < shape.plays
    player, day = player[plays], day[plays]
    opens = (FIRST_DAY + day) * 86_400 + rng.integers(0, 70_000, len(day))
    seconds = opens[:, None] + rng.integers(0, 40, (len(day), shape.day_length)).cumsum(axis=1)
    names = pl.Series([f"event_type_{n}" for n in range(shape.types)], dtype=pl.Categorical)
    events = {
        "player": np.repeat(player, shape.day_length),
        "time": pl.Series(seconds.ravel() * 1000).cast(pl.Datetime("ms", "UTC")),
        "event": names.gather(rng.integers(0, shape.types, seconds.size)),
        "session": np.repeat(player * shape.days + day, shape.day_length),
    }
    portrait = {"player": player, "day": pl.Series(FIRST_DAY + day).cast(pl.Date)}
    portrait |= {f"c{n}": rng.integers(0, 100, len(day)).astype("f4") for n in range(shape.columns)}
    return pl.DataFrame(events), pl.DataFrame(portrait)


def make(folder, shape):
    rng, events = np.random.default_rng(0), int(shape.millions * 1e6)
    players = np.arange(int(events / shape.plays / shape.days / shape.day_length))
    days = np.arange(shape.days)
    parts = [(players, [day]) for day in days]
    if shape.by_server:
        parts = [(some, days) for some in np.array_split(players, -(-events // SERVER_EVENTS))]
    for number, part in enumerate(parts):
        log, portrait = draw(rng, shape, *part)
        if not shape.by_server:
            log = log.sort("time").with_columns(pl.col("player", "event").cast(pl.String))
        if shape.long_ids:
            ids = pl.col("session"), pl.int_range(pl.len()).alias("id") + number * events
            log = log.with_columns(each.hash().cast(pl.String) + "-id" for each in ids)
        WRITERS[shape.format](log, folder / f"events-{number:02}")
        portrait.write_parquet(folder / f"portrait-{number:02}")
    ties = pl.DataFrame({end: rng.choice(players, int(events * shape.ties)) for end in "ab"})
    ties.with_columns(time=FIRST_DAY * 86_400).write_parquet(folder / "team")
    game = {
        "windows": {"observe": shape.observe},
        "events": {"path": "events-*"} | {role: role for role in log.columns},
        "relations": {"team": {"path": "team", "source": "a", "target": "b", "time": "time"}},
    }
    if shape.columns:
        game["portrait"] = {"path": "portrait-*", "player": "player", "day": "day"}
    if shape.guild:
        members = {"player": rng.permutation(players), "group": players // shape.guild}
        pl.DataFrame(members).write_parquet(folder / "guild")
        game["relations"]["guild"] = {"path": "guild", "fixed": True} | {r: r for r in members}
    write_yaml(game, folder / "game.yaml")


def write(folder, name, scale):
    if name != SIMULATED:
        return make(folder, replace(SHAPES[name], millions=SHAPES[name].millions * scale))
    from msdmt.simulate.generate import simulate  # only this row's writer need load it
    from msdmt.simulate.world import load_world

    return simulate(load_world("act", int(3000 * scale)), folder)


def measure(game):
    wall, cpu = time.perf_counter(), time.process_time()
    logs = read_logs(game)
    read = time.perf_counter()
    snapshot_at(logs, labelled_cutoff(logs))
    done, cpu = time.perf_counter(), time.process_time() - cpu
    millions = logs.contents.rows["events"] / 1e6
    peak = peak_gb()
    return millions, read - wall, done - read, millions / (done - wall), millions / cpu, peak


def show(name, game):
    print(f"{name:26}" + "".join(f"{figure:12.2f}" for figure in alone(measure, game)), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of players")
    parser.add_argument("--only", nargs="+", default=[""], help="words in the rows' names")
    parser.add_argument("--game", nargs="+", type=Path, default=[], help="measure these instead")
    options = parser.parse_args()
    titles = ("M events", "read s", "snapshot s", "M events/s", "per CPU s", "peak GB")
    print(f"{'':26}" + "".join(f"{title:>12}" for title in titles))
    for game in options.game:
        show(game.name, game)
    for name in [] if options.game else [*SHAPES, SIMULATED]:
        if any(word in name for word in options.only):
            with TemporaryDirectory() as folder:
                alone(write, Path(folder), name, options.scale)
                show(name, Path(folder))


if __name__ == "__main__":
    main()
