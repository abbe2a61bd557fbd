"""From GAME to logs, snapshots and labels: the one data path of every flow."""

from datetime import date
from functools import partial
from pathlib import Path

from flows.options.common import GameOptions
from flows.runtime.run import Run
from msdmt.data.game import load_game
from msdmt.data.logs import Logs
from msdmt.data.reading import input_files
from msdmt.simulate.world import World
from tasks.history import history_features
from tasks.logs import content_of, validated_logs
from tasks.simulation import raw_logs, server
from tasks.snapshots import StoredCohort, snapshot, snapshot_shards

_SHARDS_PER_PART = 8


def simulated(run: Run, world: World) -> Path:
    """The folder of a simulated game's raw logs and game.yaml."""
    jobs = [
        run.submit(server, f"{world.name}: simulate server {i + 1}", world=world, index=i)
        for i in range(world.shards)
    ]
    servers = [job.result() for job in jobs]
    return run.run_local(raw_logs, f"{world.name}: gather", world=world, servers=servers)


def logs_of(run: Run, name: str, options: GameOptions) -> Path:
    """The folder of a game's validated logs, for `Logs.load`."""
    game = options.load(name)
    if isinstance(game, World):
        game, content = load_game(simulated(run, game)), []  # its folder is named by its content
    else:
        content = content_of(input_files(game))
    label = f"{game.name}: read logs"
    return run.run_local(validated_logs, label, game=game, until=options.until, content=content)


def cohort_of(run: Run, logs: Logs, cutoff: date, history: bool) -> StoredCohort:
    """A large game's snapshot is built in parts, side by side."""
    name, shards = logs.game.name, range(logs.contents.shards)
    submit = partial(run.submit, logs=logs.folder, cutoff=cutoff)
    groups = [list(shards[n : n + _SHARDS_PER_PART]) for n in shards[::_SHARDS_PER_PART]]
    jobs = [
        submit(snapshot_shards, f"{name}: features at {cutoff}, part {number}", shards=group)
        for number, group in enumerate(groups if len(groups) > 1 else [], start=1)
    ]
    parts = [job.result() for job in jobs]
    folder = submit(snapshot, f"{name}: features at {cutoff}", parts=parts).result()
    if not history:
        return StoredCohort(folder, None)
    label = f"{name}: player histories at {cutoff}"
    return StoredCohort(folder, submit(history_features, label, snapshot=folder).result())
