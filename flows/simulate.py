"""`msdmt simulate`."""

from typing import cast

from flows.options.common import SimulateOptions
from flows.runtime.command import command
from flows.runtime.delivery import CommandResult
from flows.runtime.run import Run
from flows.steps.games import simulated
from msdmt.simulate.generate import deliver_simulation
from msdmt.simulate.world import World


@command
def simulate(run: Run, options: SimulateOptions) -> CommandResult:
    """Write the raw logs of a simulated game, and their game.yaml."""
    world = cast(World, options.load(options.game))
    return CommandResult(deliver_simulation(simulated(run, world), options.claim(run.out)))
