"""Logging finished work to W&B. Each record reaches each destination once."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from msdmt.files import PARTIAL, remove
from tasks.environment import home
from tasks.stage import digest


@dataclass(frozen=True)
class Record:
    """One W&B run. It must hold no player ids and no paths."""

    name: str
    group: str
    job_type: str
    config: dict[str, Any]
    summary: dict[str, Any] = field(default_factory=dict)
    history: list[dict[str, float]] = field(default_factory=list)
    tables: dict[str, tuple[list[str], list[list[Any]]]] = field(default_factory=dict)


@dataclass(frozen=True)
class Destination:
    mode: str
    project: str
    entity: str | None
    timeout: int

    def send(self, identity: object, record: Callable[[], Record]) -> bool:
        """Send the record known by `identity`, unless it was sent. Returns whether it was now."""
        run_id = digest([identity, self.project, self.entity])[:16]
        server = digest(os.environ.get("WANDB_BASE_URL")) if self.mode == "online" else self.mode
        receipt = _receipts(server) / run_id
        if receipt.exists():
            return False
        with FileLock(offline_folder() / "lock"):
            if receipt.exists():
                return False
            draft = offline_folder() / f"{PARTIAL}run"
            remove(draft)
            # A kill may have come between an earlier run's rename and its receipt.
            if self.mode == "online" or not any(offline_folder().glob(f"offline-run-*-{run_id}")):
                draft.mkdir()
                self._log(run_id, record(), draft)
                for finished in draft.glob("wandb/offline-run-*"):
                    finished.rename(offline_folder() / finished.name)
                remove(draft)
            receipt.parent.mkdir(parents=True, exist_ok=True)
            receipt.touch()
        return True

    def _log(self, run_id: str, record: Record, folder: Path) -> None:
        import wandb  # slow to load, and a repeated command sends nothing

        settings = wandb.Settings(
            console="off",
            disable_git=True,
            save_code=False,
            symlink=False,
            host="msdmt",
            x_save_requirements=False,
            init_timeout=self.timeout,
            finish_timeout=self.timeout,
            finish_timeout_raises=True,
        )
        run = wandb.init(
            id=run_id,
            dir=folder,
            mode="online" if self.mode == "online" else "offline",
            resume="allow" if self.mode == "online" else None,
            reinit="create_new",
            project=self.project,
            entity=self.entity,
            name=record.name,
            group=record.group,
            job_type=record.job_type[:64],
            tags=["simulated"] if record.config.get("simulated") else [],
            config=record.config,
            settings=settings,
        )
        try:
            for step, values in enumerate(record.history, start=1):
                run.log(values, step=step)  # explicit steps make a resumed upload skip repeats
            for name, (columns, rows) in record.tables.items():
                run.log({name: wandb.Table(columns=list(columns), data=rows)})
            run.summary.update(record.summary)
        finally:
            run.finish()


def disconnect() -> None:
    """Stop W&B's helper process now: if it has crashed, that would print a traceback at exit."""
    if wandb := sys.modules.get("wandb"):
        with suppress(Exception):
            wandb.teardown()


def offline_folder() -> Path:
    return home() / "wandb"


def _receipts(server: str) -> Path:
    return offline_folder() / "sent" / server


def has_key() -> bool:
    import wandb

    return wandb.login(prompt=False, verify=False)


def synced_runs() -> list[Path]:
    return [marker.parent for marker in offline_folder().glob("offline-run-*/*.wandb.synced")]
