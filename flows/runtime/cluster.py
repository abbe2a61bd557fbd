"""The Dask cluster of a run: made for it on this machine, or the user's own."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask
import httpx
from distributed import Client, Nanny, Scheduler, Security, SpecCluster
from prefect_dask import DaskTaskRunner

from flows.options.common import Compute
from flows.runtime.workers import default_workers, local_gpus, worker_settings, worker_specs
from msdmt.errors import InputError
from tasks.cache import cache_root
from tasks.code import installation


class DaskCluster:
    """Fits ask for the GPU resource if a worker declares it. Other tasks keep off such workers."""

    def __init__(self, compute: Compute) -> None:
        self.scheduler = compute.scheduler
        if self.scheduler:
            workers, cuda = _inspect(self.scheduler)
        else:
            gpus = [] if compute.device == "cpu" else local_gpus()
            self.specs = worker_specs(
                compute.workers or default_workers(), gpus, compute.fits_per_gpu
            )
            workers, cuda = self.specs, bool(gpus)
        if compute.device == "cuda" and not cuda:
            raise InputError(
                "--device cuda needs a GPU, and no worker has one that torch can use. Use --device "
                "cpu, or --scheduler with workers started by `msdmt worker --gpus`."
            )
        plain = [name for name, worker in workers.items() if not worker["resources"].get("GPU")]
        on_gpus = len(plain) < len(workers) and compute.device != "cpu"
        self.device = "cuda" if on_gpus and cuda else "cpu"
        self.fits_at_once = len(workers) - len(plain) if on_gpus else len(plain) or len(workers)
        self._data: dict[str, Any] = {}
        if 0 < len(plain) < len(workers):
            # A restarted worker keeps its resources, but not its address.
            declared = all(workers[name]["resources"].get("CPU") for name in plain)
            by_address = {"workers": plain, "allow_other_workers": True}
            self._data = {"resources": {"CPU": 1}} if declared else by_address
        self._fits = {"resources": {"GPU": 1}} if on_gpus else self._data

    def placement(self, trains: bool) -> dict[str, Any]:
        """Dask annotations for a task."""
        return self._fits if trains else self._data

    @contextmanager
    def runner(self) -> Iterator[DaskTaskRunner]:
        if self.scheduler:
            with DaskTaskRunner(address=self.scheduler) as runner:
                yield runner
            return
        # Whoever reaches a Dask port can run code, so even on loopback it needs this run's key.
        security = Security.temporary()
        local = {"host": "127.0.0.1", "protocol": "tls", "security": security}
        quiet = {"silence_logs": logging.CRITICAL}
        scheduler = local | {"dashboard_address": "127.0.0.1:0", "dashboard": False}
        with (
            worker_settings(),
            TemporaryDirectory() as scratch,
            dask.config.set(
                {"temporary-directory": scratch, "distributed.scheduler.http.routes": []}
            ),
            SpecCluster(
                {
                    name: {"cls": Nanny, "options": spec | local | quiet}
                    for name, spec in self.specs.items()
                },
                {"cls": Scheduler, "options": scheduler},
                security=security,
                silence_logs=logging.CRITICAL,
            ) as cluster,
            DaskTaskRunner(cluster=cluster) as runner,
        ):
            yield runner


def _inspect(address: str) -> tuple[dict[str, Any], bool]:
    """Check that a cluster is usable. Returns its workers, and whether GPU workers have CUDA."""
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}. Check --scheduler.") from None
    cache_root().mkdir(parents=True, exist_ok=True)
    with client, TemporaryDirectory(dir=cache_root()) as probe:
        workers = client.scheduler_info(n_workers=-1)["workers"]
        if not workers:
            raise InputError(f"{address} has no workers. Start a worker with `msdmt worker`.")
        try:
            problems = client.run(
                _worker_problem, probe, installation(), os.environ["PREFECT_API_URL"]
            )
        except ImportError:
            problems = {address: "lacks MSDMT. Install it there."}
        for worker, problem in problems.items():
            if problem:
                raise InputError(f"The Dask worker at {worker} {problem}")
        gpus = [name for name, worker in workers.items() if worker["resources"].get("GPU")]
        return workers, bool(gpus) and all(client.run(_has_cuda, workers=gpus).values())


def _worker_problem(probe: str, code: str, api: str) -> str | None:
    if installation() != code:
        return "runs other code. Install the same MSDMT there, and restart it."
    if not Path(probe).exists() or Path(probe).parent != cache_root():
        return f"does not share {Path(probe).parents[1]}. Mount it there, and set MSDMT_HOME to it."
    try:
        httpx.get(f"{api.rstrip('/')}/health", timeout=10)
    except httpx.TransportError:
        return f"cannot reach Prefect at {api}. Set PREFECT_API_URL to a server that it can."
    return None


def _has_cuda() -> bool:
    import torch

    return torch.cuda.is_available()
