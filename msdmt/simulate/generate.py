"""Writing a simulated game's raw logs, one server at a time, and the game.yaml that reads them."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from msdmt.errors import InputError
from msdmt.settings import write_yaml
from msdmt.simulate.events import event_blocks, payments_table
from msdmt.simulate.history import live
from msdmt.simulate.portrait import portrait_table
from msdmt.simulate.progress import make_progress
from msdmt.simulate.sessions import plan_sessions
from msdmt.simulate.styles import plant_styles, styles_table
from msdmt.simulate.ties import edges_table, members_table
from msdmt.simulate.truth import truth_table
from msdmt.simulate.world import DAY_START, TABLES, WINDOWS, World

IDS_PER_SERVER = 1_000_000
_MARK = "# Simulated by MSDMT. Simulating into this folder again replaces it.\n"


def simulate(world: World, folder: Path) -> Path:
    """Write the whole game under `folder`, and return the path of its game.yaml."""
    make_room(world, Path(folder))
    for index in range(world.shards):
        write_shard(world, index, folder)
    return write_game(world, folder)


def write_shard(world: World, index: int, folder: Path) -> None:
    """Write one server's part of each table, as `folder/<table>/<index>.parquet`."""
    for name, table in _tables(world, index):
        ids = pl.selectors.by_name("player", require_all=False)
        if name in world.relations:
            ids |= pl.selectors.by_name("source", "target", "group", require_all=False)
        path = Path(folder, name, f"{index}.parquet")
        path.parent.mkdir(parents=True, exist_ok=True)
        table = table.lazy().with_columns(ids + (index + 1) * IDS_PER_SERVER)
        table.sink_parquet(path, compression="zstd", compression_level=1)


def write_game(world: World, folder: Path) -> Path:
    def table(name: str, *columns: str) -> dict[str, Any]:
        return {"path": f"{name}/*.parquet"} | {column: column for column in columns}

    game: dict[str, Any] = {
        "name": world.name,
        "simulated": True,
        "truth": "truth/*.parquet",
        "timezone": world.timezone,
        "day_start": f"{DAY_START:%H:%M}",
        "until": world.until,
        "windows": dict(WINDOWS),
        "events": table("events", "player", "time", "event", "session"),
        "payments": table("payments", "player", "time", "amount"),
    }
    if world.characters > 1:
        game["events"]["character"] = "character"
    if world.modifiers:
        game["events"]["modifiers"] = list(world.modifiers)
    if world.portrait:
        game["portrait"] = table("portrait", "player", "day")
    for name, relation in world.relations.items():
        weight = ["weight"] if relation.weighted else []
        edges = table(name, "source", "target", "time", *weight) | {"directed": relation.directed}
        members = table(name, "player", "group", "time")
        game.setdefault("relations", {})[name] = edges if relation.degree else members
    path = Path(folder, "game.yaml")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_yaml(game, path)
    path.write_bytes(_MARK.encode() + path.read_bytes())
    return path


def make_room(world: World, folder: Path) -> None:
    """Clear an earlier simulation, whose other servers would join this one. Touch nothing else."""
    game, tables = folder / "game.yaml", [folder / name for name in (*TABLES, *world.relations)]
    ours = game.is_file() and game.read_bytes().startswith(_MARK.encode())
    if not ours and (taken := [path for path in (game, *tables) if path.exists()]):
        raise InputError(f"{taken[0]} is in the way. Simulate into a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    game.write_text(_MARK)  # until the logs are whole, the folder is ours but describes nothing
    for table in tables:
        for shard in table.glob("*.parquet"):
            if shard.stem.isdigit():
                shard.unlink()


def _tables(world: World, index: int) -> Iterator[tuple[str, pl.DataFrame | pl.LazyFrame]]:
    def stream(purpose: str) -> np.random.Generator:
        # Each stage draws apart, so that changing one leaves the others as they were.
        return np.random.default_rng([world.seed, index, crc32(purpose.encode())])

    history = live(world, len(range(index, world.players, world.shards)), stream("history"))
    progress = make_progress(world, history, stream("progress"))
    planted = plant_styles(world, len(history.traits.arrival), stream("styles"))
    sessions = plan_sessions(world, history.logged, progress, planted, stream("sessions"))
    yield "events", _lazily(event_blocks(world, sessions, stream("events")))
    yield "payments", payments_table(sessions, progress.amounts, stream("payments"))
    yield "truth", truth_table(world, history, stream("truth"))
    yield "styles", styles_table(world, planted, history.logged)
    if world.portrait:
        yield "portrait", portrait_table(world, history, progress, sessions, stream("portrait"))
    for name, relation in world.relations.items():
        if relation.degree:
            yield name, edges_table(world, history, relation, relation.degree, stream(name))
        else:
            yield name, members_table(world, history)


def _lazily(blocks: Iterator[pl.DataFrame]) -> pl.LazyFrame:
    """A frame that can be read once, whole, and is never all in memory."""
    first = next(blocks)
    return register_io_source(lambda *_: chain([first], blocks), schema=first.schema)
