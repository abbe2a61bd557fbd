"""Progress, in the terminal and as an artifact in the Prefect UI."""

import time
from contextlib import suppress
from contextvars import copy_context
from threading import Lock
from typing import Self, cast
from uuid import UUID

import httpx
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from rich import progress as bars
from rich.console import Console

_ARTIFACT_SECONDS = 3


class RunProgress:
    """A live bar on a terminal, else a line per stage. The total grows as stages become known."""

    def __init__(self) -> None:
        self.console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self.bar = bars.Progress(
            bars.SpinnerColumn(),
            bars.BarColumn(),
            bars.MofNCompleteColumn(),
            bars.TimeElapsedColumn(),
            bars.TextColumn("{task.description}", markup=False),
            console=self.console,
            disable=not self.console.is_terminal,
            transient=True,
        )
        self.task = self.bar.add_task("starting", total=None)
        self.made = self.reused = self.total = 0
        self.lock, self.context, self.shown = Lock(), copy_context(), 0.0

    def __enter__(self) -> Self:
        self.artifact = cast(UUID, create_progress_artifact(0, description="Steps finished"))
        self.bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.bar.stop()
        with self.lock:
            self._publish()
        self.say(f"{self.made} steps run, {self.reused} reused.")

    def say(self, message: str) -> None:
        self.console.print(message, soft_wrap=True)

    def reuse(self) -> None:
        with self.lock:
            self.reused += 1

    def add(self, label: str) -> None:
        with self.lock:
            self.total += 1
            self.bar.update(self.task, total=self.total + 0.001, description=label)

    def finish(self, label: str, failed: bool = False) -> None:
        with self.lock:
            self.made += 1
            self.bar.update(self.task, completed=self.made, description=label)
            if not self.console.is_terminal:
                self.say(f"[{self.made}/{self.total}] {label}{' FAILED' if failed else ''}")
            if time.monotonic() - self.shown > _ARTIFACT_SECONDS:
                self._publish()

    def _publish(self) -> None:
        self.shown = time.monotonic()
        share = 100 * self.made / self.total if self.total else 100
        with suppress(httpx.HTTPError):
            self.context.run(update_progress_artifact, self.artifact, share)
