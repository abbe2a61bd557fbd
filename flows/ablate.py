"""`msdmt ablate`."""

from flows.options.tables import AblateOptions
from flows.runtime.command import command
from flows.runtime.delivery import Delivered
from flows.runtime.run import Run
from flows.tables import fill
from flows.tracking import Mirror


@command
def ablate(run: Run, options: AblateOptions) -> Delivered:
    """Fit the paper's seven ablations."""
    with Mirror(run, options.wandb) as mirror:
        return fill(run, options, mirror).deliver(options.claim(run.out))
