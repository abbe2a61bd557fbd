"""A Prefect deployment for every command, and the runner that starts their runs."""

import asyncio
from contextlib import suppress
from typing import Any

from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import TerminationSignal
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from flows.commands import COMMANDS
from flows.options.services import Schedule
from flows.runtime.run import mark_dead_runs
from msdmt.errors import InputError

_NO_OVERLAP = ConcurrencyLimitConfig(
    limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
)
_POLL_SECONDS = 3


def deployments(
    compute: dict[str, Any], scheduled: dict[str, tuple[Schedule, Any]]
) -> list[RunnerDeployment]:
    """Each form starts filled in with the defaults, or with the options of its schedule."""
    made = []
    for command in COMMANDS:
        schedule, options = scheduled.get(command.name, (None, None))
        fields = command.options.model_fields
        if options is None:
            starters = {"game": "act", "games": ["act"], "model": "results/train/model"}
            given = {name: value for name, value in starters.items() if name in fields}
            required = {name: value for name, value in given.items() if fields[name].is_required()}
            options = command.options(**required, **compute)
        deployment = command.load().to_deployment(
            "msdmt",
            description=command.summary,
            parameters={
                "options": options.model_dump(mode="json", by_alias=True, exclude_none=True)
            },
            schedules=[_cron(schedule)] if schedule else [],
            paused=False,
            concurrency_limit=_NO_OVERLAP if schedule else None,
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        made.append(deployment)
    return made


def _cron(schedule: Schedule) -> Any:
    try:
        return Cron(schedule.cron, timezone=schedule.timezone)
    except ValueError:
        raise InputError(
            f"{schedule.cron!r} is not a cron line. Write one like '0 2 * * *'."
        ) from None


def run_deployments(served: list[RunnerDeployment], limit: int, welcome: str) -> None:
    mark_dead_runs()
    runner = Runner(name="msdmt", limit=limit, query_seconds=_POLL_SECONDS, prefetch_seconds=0)
    for deployment in served:
        runner.add_deployment(deployment)
    print(welcome, flush=True)
    with suppress(KeyboardInterrupt, TerminationSignal):
        asyncio.run(runner.start())
