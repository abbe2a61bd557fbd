"""`msdmt check`."""

from pathlib import Path

from flows.options.common import CheckOptions
from flows.runtime.command import command
from flows.runtime.delivery import CommandResult, deliver
from flows.runtime.run import Run
from flows.steps.games import logs_of
from tasks.check import check_report


def run_check(run: Run, options: CheckOptions) -> Path:
    logs = logs_of(run, options.game, options)
    return run.run_local(
        check_report, f"{options.subject}: audit", logs=logs, cutoff=options.cutoff
    )


@command
def check(run: Run, options: CheckOptions) -> CommandResult:
    """Audit a game's logs, and draw the paper's exploratory analysis."""
    return deliver(run_check(run, options), options.claim(run.out))
