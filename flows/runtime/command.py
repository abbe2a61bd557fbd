"""Turning a function of a Run and its options into a Prefect flow."""

from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Any, TypeVar

from prefect import Flow, flow, runtime

from flows.options.common import Options
from flows.runtime.delivery import CommandResult, show
from flows.runtime.refusals import reasons_withheld
from flows.runtime.run import Run
from msdmt.errors import InputError, StepFailed

Chosen = TypeVar("Chosen", bound=Options)


def command(body: Callable[[Run, Chosen], CommandResult]) -> Flow[[Chosen], Path]:
    def run(options: Any) -> Path:
        with reasons_withheld():
            options.check()
            with Run(options) as current:
                result = body(current, options)
        show(result)
        if result.failures:
            raise StepFailed(result.failures)
        return result.path

    # Prefect finds a served flow by its module and name, and builds the form from its annotation.
    run.__module__, run.__name__, run.__qualname__ = body.__module__, body.__name__, body.__name__
    run.__doc__ = body.__doc__
    run.__annotations__["options"] = signature(body).parameters["options"].annotation
    return flow(name=body.__name__, flow_run_name=_run_name, persist_result=False)(run)


def _run_name() -> str:
    try:
        subject = runtime.flow_run.parameters["options"].subject
    except InputError:  # the run is about to fail with this message
        subject = ""
    started = f"{runtime.flow_run.scheduled_start_time:%Y-%m-%d %H:%M}"
    return " ".join(filter(None, [runtime.flow_run.flow_name, subject, started]))
