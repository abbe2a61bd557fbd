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
from tasks import data

_SHARDS_PER_PART = 8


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


def cohort_of(run: Run, logs: Logs, cutoff: date, history: bool) -> data.StoredCohort:
    """A large game's snapshot is built in parts, side by side."""
    name, shards = logs.game.name, range(logs.contents.shards)
    submit = partial(run.submit, logs=logs.folder, cutoff=cutoff)
    groups = [list(shards[n : n + _SHARDS_PER_PART]) for n in shards[::_SHARDS_PER_PART]]
    jobs = [
        submit(data.snapshot_shards, f"{name}: features at {cutoff}, part {number}", shards=group)
        for number, group in enumerate(groups if len(groups) > 1 else [], start=1)
    ]
    parts = [job.result() for job in jobs]
    snapshot = submit(data.snapshot, f"{name}: features at {cutoff}", parts=parts).result()
    if not history:
        return data.StoredCohort(snapshot, None)
    label = f"{name}: player histories at {cutoff}"
    return data.StoredCohort(snapshot, submit(data.history, label, snapshot=snapshot).result())
