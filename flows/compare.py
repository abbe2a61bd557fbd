"""`msdmt compare`."""

from flows.options.tables import CompareOptions
from flows.runtime.command import command
from flows.runtime.delivery import CommandResult
from flows.runtime.run import Run
from flows.steps.tables import run_tables
from flows.steps.tracking import WandbLogger


@command
def compare(run: Run, options: CompareOptions) -> CommandResult:
    """Fit the paper's ten methods, and our baselines."""
    with WandbLogger(run, options.wandb) as logger:
        return run_tables(run, options, logger).deliver(options.claim(run.out))
