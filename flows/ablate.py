"""`msdmt ablate`."""

from flows.options.tables import AblateOptions
from flows.runtime.command import command
from flows.runtime.delivery import CommandResult
from flows.runtime.run import Run
from flows.steps.tables import run_tables
from flows.steps.tracking import WandbLogger


@command
def ablate(run: Run, options: AblateOptions) -> CommandResult:
    """Fit the paper's seven ablations."""
    with WandbLogger(run, options.wandb) as logger:
        return run_tables(run, options, logger).deliver(options.claim(run.out))
