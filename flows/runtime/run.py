"""Running stages as Prefect tasks on Dask, unless their results are already cached."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from threading import RLock
from typing import Any, Self, TypeVar
from uuid import UUID

import dask
from prefect import Task, get_client, get_run_logger, runtime, task
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed
from prefect_dask import DaskTaskRunner

from flows.options.common import Options
from flows.runtime.cluster import DaskCluster
from flows.runtime.progress import RunProgress
from flows.runtime.refusals import reasons_withheld
from msdmt.errors import InputError, StepFailed
from tasks import cache
from tasks.environment import home
from tasks.stage import Stage

T = TypeVar("T")
_CACHE_GB = 20


@dataclass
class Job:
    """A stage that was submitted, and the folder that it writes."""

    label: str
    folder: Path
    outcome: Future[BaseException | None] = field(default_factory=Future)

    def failure(self) -> str | None:
        """Wait, and say what went wrong if anything did."""
        error = _wait(self.outcome)
        return None if error is None else f"{self.label}: {type(error).__name__}: {error}"

    def result(self) -> Path:
        """Wait for the folder."""
        if failure := self.failure():
            error = self.outcome.result()
            raise error if isinstance(error, InputError) else StepFailed([failure]) from error
        return self.folder


def _wait(future: Future[T]) -> T:
    # Polars sets Ctrl-C to resume system calls, so a wait with no timeout would never hear it.
    while not future.done():
        with suppress(TimeoutError):
            future.exception(timeout=0.2)
    return future.result()


@task(cache_policy=NO_CACHE, persist_result=False)
def _run_stage(work: Callable[[], Path]) -> Path:
    with reasons_withheld():
        return work()


class Run:
    """Workers start with the first unfinished stage, so mistakes and reruns never wait for them."""

    def __init__(self, options: Options) -> None:
        self.cluster = DaskCluster(options)
        self.out = options.out or home() / "runs" / _folder_name()
        self.progress = RunProgress()
        self._jobs: dict[Path, Job] = {}
        self._runner: DaskTaskRunner | None = None
        self._stack, self._lock, self._closed = ExitStack(), RLock(), False

    def __enter__(self) -> Self:
        mark_dead_runs()
        self._stack.callback(cache.prune, 1e9 * float(os.environ.get("MSDMT_CACHE_GB", _CACHE_GB)))
        self._stack.enter_context(cache.running(str(runtime.flow_run.id)))
        self._stack.enter_context(self.progress)
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._closed = True
            for job in self._jobs.values():
                job.outcome.cancel()
        self._stack.close()

    def submit(self, stage: Stage, label: str, /, **arguments: Any) -> Job:
        """Start `stage` on a worker. Asking twice for the same folder gives the same job.

        A stage that trains gets the cluster's device, unless it is given `device="cpu"`.
        """
        on_device = stage.trains and "device" not in arguments
        with self._lock:
            job, work = self._plan(stage, label, arguments)
            if work:
                runner = self._workers()
                with dask.annotate(**self.cluster.placement(on_device)):
                    future = runner.submit(_named(stage, label), {"work": work})
                future.wrapped_future.add_done_callback(
                    lambda done: self._finish(job, lambda: done.result().result())
                )
        return job

    def run_local(self, stage: Stage, label: str, /, **arguments: Any) -> Path:
        """Run `stage` in this process, for work that reads the user's files or is quick."""
        with self._lock:
            job, work = self._plan(stage, label, arguments)
        if work:
            self._finish(job, lambda: _named(stage, label)(work))
        return job.result()

    def run_parallel(self, branches: Iterable[Callable[[], T]]) -> list[T]:
        """Run parts of a flow side by side, so that one's waiting leaves no worker idle."""
        branches = list(branches)
        threads = ThreadPoolExecutor(max(1, len(branches)))
        try:
            futures = [threads.submit(copy_context().run, branch) for branch in branches]
            return [_wait(future) for future in futures]
        finally:
            threads.shutdown(wait=False)

    def warn(self, message: str) -> None:
        get_run_logger().warning("%s", message)
        self.progress.say(message)

    def _plan(
        self, stage: Stage, label: str, arguments: dict[str, Any]
    ) -> tuple[Job, Callable[[], Path] | None]:
        if self._closed:
            raise CancelledError
        if stage.trains:
            arguments.setdefault("device", self.cluster.device)
        folder = stage.folder(arguments)
        if folder in self._jobs:
            return self._jobs[folder], None
        job = self._jobs[folder] = Job(label, folder)
        cached = folder.exists()
        if cache.reuse(folder):
            self.progress.reuse()
            job.outcome.set_result(None)
            return job, None
        if cached:
            self.progress.say(f"{label}: the cached result is damaged, and is made again.")
        self.progress.add(label)
        return job, partial(stage.produce, folder, arguments)

    def _finish(self, job: Job, wait: Callable[[], object]) -> None:
        error: BaseException | None = None
        try:
            wait()
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as raised:  # a panic in Polars is not an Exception
            error = raised
        if job.outcome.set_running_or_notify_cancel():
            self.progress.finish(job.label, failed=error is not None)
            job.outcome.set_result(error)

    def _workers(self) -> DaskTaskRunner:
        if self._runner is None:
            self._runner = self._stack.enter_context(self.cluster.runner())
        return self._runner


def _named(stage: Stage, label: str) -> Task:
    literal = label.replace("{", "{{").replace("}", "}}")  # Prefect formats the name
    return _run_stage.with_options(name=stage.name, task_run_name=literal)


def _folder_name() -> str:
    started = runtime.flow_run.scheduled_start_time
    return f"{started:%Y-%m-%d-%H%M%S}-{runtime.flow_run.flow_name}-{str(runtime.flow_run.id)[-6:]}"


def mark_dead_runs() -> None:
    for run_id in cache.take_dead_runs():
        with get_client(sync_client=True) as client, suppress(ObjectNotFound):
            state = client.read_flow_run(UUID(run_id)).state
            if state and not state.is_final():
                client.set_flow_run_state(run_id, Crashed(message="It was killed."), force=True)
