"""`msdmt compare`."""

from flows.options.tables import CompareOptions
from flows.runtime.command import command
from flows.runtime.delivery import Delivered
from flows.runtime.run import Run
from flows.tables import fill
from flows.tracking import Mirror


@command
def compare(run: Run, options: CompareOptions) -> Delivered:
    """Fit the paper's ten methods, and our baselines."""
    with Mirror(run, options.wandb) as mirror:
        return fill(run, options, mirror).deliver(options.claim(run.out))
