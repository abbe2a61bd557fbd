"""`msdmt serve`: the Prefect server and UI, a deployment per flow, and their schedules."""

import os
import signal
from contextlib import ExitStack, chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flows.commands import COMMANDS
from flows.options.common import Compute
from flows.options.services import Schedule, ServeOptions
from flows.runtime.server import check_server, password_file, serving
from msdmt.errors import InputError
from msdmt.settings import parse, read_yaml
from tasks.environment import home, make_home

_SMALL: dict[str, Any] = {"games": ["act"], "players": 2000}


def serve(options: ServeOptions) -> None:
    os.environ["MSDMT_SERVED_FROM"] = str(Path.cwd())
    compute = options.model_dump(include=set(Compute.model_fields), exclude_unset=True)
    scheduled = _scheduled(options, compute)
    make_home()
    with ExitStack() as stack:
        if url := os.environ.get("PREFECT_API_URL"):
            welcome = f"Serving flows to {url}"
        else:
            url = stack.enter_context(serving(options.port))
            welcome = f"Prefect UI: {url}\nSign in with the line in {password_file()}"
        # Prefect imports a run's flow from the working folder first, which may have a flows/.
        stack.enter_context(chdir(stack.enter_context(TemporaryDirectory())))
        from flows.runtime.deployments import deployments, run_deployments

        served = deployments(compute, scheduled)
        check_server()
        for name, (schedule, _) in scheduled.items():
            welcome += f"\n{name} runs at '{schedule.cron}' ({schedule.timezone})"
        # Prefect cancels live runs on SIGTERM, but leaves them Running on Ctrl-C.
        signal.signal(signal.SIGINT, lambda *_: signal.raise_signal(signal.SIGTERM))
        run_deployments(served, options.runs, f"{welcome}\nResults go under {home() / 'runs'}")


def _scheduled(options: ServeOptions, compute: dict[str, Any]) -> dict[str, tuple[Schedule, Any]]:
    """Each scheduled command with its options, which are checked now and not at 2 a.m."""
    games = {"games": options.nightly.games} if options.nightly.games else {}
    plans: dict[str, tuple[Schedule, dict[str, Any]]] = {
        "nightly": (options.nightly, games if games or options.nightly.config else _SMALL),
    }
    if options.score.config:
        plans["score"] = (options.score, {})
    elif options.score.model_fields_set and options.score.cron != "off":
        raise InputError("Scheduled scoring needs --score.config, a file with `game` and `model`.")
    scheduled = {}
    for command in COMMANDS:
        schedule, given = plans.get(command.name, (None, {}))
        if schedule and schedule.cron != "off":
            # One folder, so that the latest result is always in the same place.
            values = {"out": home() / "runs" / command.name} | compute
            values |= (read_yaml(schedule.config) if schedule.config else {}) | given
            chosen: Any = parse(command.options, values, schedule.config or command.name)
            chosen.check()
            scheduled[command.name] = (schedule, chosen)
    return scheduled
