"""`msdmt simulate`."""

from typing import cast

from flows.games import simulated
from flows.options.common import SimulateOptions
from flows.runtime.command import command
from flows.runtime.delivery import Delivered, copy_out
from flows.runtime.run import Run
from msdmt.simulate.generate import make_room
from msdmt.simulate.world import World


@command
def simulate(run: Run, options: SimulateOptions) -> Delivered:
    """Write the raw logs of a simulated game, and their game.yaml."""
    world = cast(World, options.load(options.game))
    make_room(world, run.out)
    copy_out(simulated(run, world), run.out)
    return Delivered(run.out / "game.yaml")
