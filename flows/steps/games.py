"""From GAME to logs, snapshots and labels: the one data path of every flow."""

from datetime import date
from pathlib import Path

from flows.options.common import GameOptions
from flows.runtime.run import Run
from msdmt.data.game import load_game
from msdmt.data.logs import Logs
from msdmt.data.reading import input_files
from msdmt.simulate.world import World
from tasks import data


def simulated(run: Run, world: World) -> Path:
    """The folder of a simulated game's raw logs and game.yaml."""
    jobs = [
        run.submit(data.server, f"{world.name}: simulate server {i + 1}", world=world, index=i)
        for i in range(world.shards)
    ]
    servers = [job.result() for job in jobs]
    return run.run_local(data.raw_logs, f"{world.name}: gather", world=world, servers=servers)


def logs_of(run: Run, name: str, options: GameOptions) -> Path:
    """The folder of a game's validated logs, for `Logs.load`."""
    game = options.load(name)
    if isinstance(game, World):
        game, content = load_game(simulated(run, game)), []  # its folder is named by its content
    else:
        content = data.content_of(input_files(game))
    label = f"{game.name}: read logs"
    return run.run_local(data.logs, label, game=game, until=options.until, content=content)


def snapshot_of(run: Run, logs: Path, cutoff: date) -> Path:
    """The folder of the snapshot at `cutoff`, for `Snapshot.load`."""
    opened = Logs.load(logs)
    label, shared = f"{opened.game.name}: features at {cutoff}", {"logs": logs, "cutoff": cutoff}
    jobs = [
        run.submit(data.snapshot_shard, f"{label}, shard {shard + 1}", **shared, shard=shard)
        for shard in range(len(opened.shards))
    ]
    parts = [job.result() for job in jobs]
    return run.submit(data.snapshot, label, **shared, parts=parts).result()


def period_of(run: Run, logs: Path, cutoff: date) -> data.Period:
    """A snapshot and, apart from it, its labels."""
    label = f"{Logs.load(logs).game.name}: labels at {cutoff}"
    labels = run.run_local(data.labels, label, logs=logs, cutoff=cutoff)
    return data.Period(snapshot_of(run, logs, cutoff), labels)
