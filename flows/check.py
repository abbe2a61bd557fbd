"""`msdmt check`."""

from pathlib import Path

from flows.games import logs_of
from flows.options.common import CheckOptions
from flows.runtime.command import command
from flows.runtime.delivery import Delivered, deliver
from flows.runtime.run import Run
from tasks.check import check_report


def checked(run: Run, options: CheckOptions) -> Path:
    logs = logs_of(run, options.game, options)
    return run.here(check_report, f"{options.subject}: audit", logs=logs, cutoff=options.cutoff)


@command
def check(run: Run, options: CheckOptions) -> Delivered:
    """Audit a game's logs, and draw the paper's exploratory analysis."""
    return deliver(checked(run, options), options.claim(run.out))
