"""`msdmt simulate`."""

from pathlib import Path
from typing import cast

from flows.games import simulated
from flows.options.common import SimulateOptions
from flows.runtime.command import command
from flows.runtime.delivery import Delivered, copy_out
from flows.runtime.run import Run
from msdmt.errors import InputError
from msdmt.settings import read_yaml
from msdmt.simulate.world import World


@command
def simulate(run: Run, options: SimulateOptions) -> Delivered:
    """Write the raw logs of a simulated game, and their game.yaml."""
    game = run.out / "game.yaml"
    ours = game.exists() and read_yaml(game).get("simulated")
    if not ours and any(run.out.glob("[!.]*")):
        raise InputError(f"{run.out} holds files that were not simulated. Choose an empty --out.")
    logs = simulated(run, cast(World, options.load(options.game)))
    # An earlier, larger game's servers would be read as part of this one. Until the new
    # description lands, last, the folder is marked as ours but describes nothing.
    run.out.mkdir(parents=True, exist_ok=True)
    game.write_text("simulated: true\n")
    for table in filter(Path.is_dir, logs.iterdir()):
        for stale in (run.out / table.name).glob("[0-9]*.parquet"):
            stale.unlink()
    copy_out(logs, run.out)
    return Delivered(game)
