"""Writing a simulated game's raw logs, one server at a time, and the game.yaml that reads them."""

import glob
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zlib import crc32

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from msdmt.data.logs import Logs
from msdmt.data.reading import read_logs
from msdmt.files import PARTIAL
from msdmt.outputs.claim import Claim, files_in
from msdmt.outputs.unrecorded import recognise
from msdmt.settings import write_yaml
from msdmt.simulate.events import event_blocks, payments_table
from msdmt.simulate.history import simulate_history
from msdmt.simulate.portrait import portrait_table
from msdmt.simulate.progress import make_progress
from msdmt.simulate.sessions import plan_sessions
from msdmt.simulate.styles import plant_styles, styles_table
from msdmt.simulate.ties import edges_table, members_table
from msdmt.simulate.truth import truth_table
from msdmt.simulate.world import DAY_START, TABLES, WINDOWS, World, load_world

IDS_PER_SERVER = 1_000_000
_MARK = "# Simulated by MSDMT. Simulating into this folder again replaces it.\n"


def simulate(world: World, folder: Path) -> Path:
    """Write the whole game under `folder`, and return the path of its game.yaml."""
    claim = simulation_claim(world, Path(folder))
    claim.check()
    claim.folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=PARTIAL, dir=folder) as draft:
        for index in range(world.shards):
            write_shard(world, index, Path(draft))
        write_game(world, Path(draft))
        return deliver_simulation(Path(draft), claim)


def simulate_logs(
    game: str | Path = "act",
    players: int | None = None,
    days: int | None = None,
    seed: int | None = None,
) -> Logs:
    """Simulate a game with an agent-based model of its players, and read its logs.

    They are exactly the logs that the commands use for `GAME --players N --days D --world-seed S`,
    and are marked as simulated. Their files, the ground truth included, are in a temporary folder
    that lives as long as the result. To keep the files, use `simulate`.

    Args:
        game: "act", "ccg" or "division", or the path of a YAML file that describes a game.
        players: How many players to aim for. Default: the game's own, 32,843 for "act".
        days: How many days the logs span, from 14 to 366. Default: the game's own.
        seed: The random seed. Default: the game's own.

    Returns:
        The logs, as `read_logs` gives them.

    Raises:
        InputError: If the game is unknown or an argument is out of range.

    Example:
        >>> import msdmt
        >>> logs = msdmt.simulate_logs("act", players=500, seed=1)
        >>> logs.game.simulated
        True
    """
    world = load_world(game, players, days, seed)
    owner = TemporaryDirectory(prefix="msdmt-", ignore_cleanup_errors=True)
    logs = read_logs(simulate(world, Path(owner.name, "raw")), folder=Path(owner.name, "logs"))
    return Logs(logs.folder, logs.contents, owner)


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
    recognise(path.parent).save(path.parent)  # a game written server by server is ours too
    return path


def simulation_claim(world: World, folder: Path) -> Claim:
    """Any other file in a table's folder would be read as part of this game."""
    tables = [f"{glob.escape(name)}/*.parquet" for name in (*TABLES, *world.relations)]
    return Claim(folder, [], ["game.yaml", *tables], advice="Simulate into a new folder.")


def deliver_simulation(source: Path, claim: Claim) -> Path:
    """The old game.yaml is removed first and the new one written last, so files never mix."""
    with claim.delivery() as delivery:
        delivery.put(files_in(source, last="game.yaml"), clear=claim.writes)
    return claim.folder / "game.yaml"


def _tables(world: World, index: int) -> Iterator[tuple[str, pl.DataFrame | pl.LazyFrame]]:
    def stream(purpose: str) -> np.random.Generator:
        # Each table has its own random stream, so changing one leaves the rest alone.
        return np.random.default_rng([world.seed, index, crc32(purpose.encode())])

    history = simulate_history(
        world, len(range(index, world.players, world.shards)), stream("history")
    )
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
