"""Dask workers: a local cluster made for one run, or the user's own."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import dask
from dask.system import CPU_COUNT
from distributed import Client, Nanny, Scheduler, SpecCluster
from distributed.system import MEMORY_LIMIT

from flows.options.common import Compute
from msdmt.errors import InputError
from tasks.cache import cache_root
from tasks.stage import installation

# Workers declare one of these, and tasks ask for one, so that data work stays off GPUs.
GPU = {"GPU": 1}
_WORKER_BYTES = 2.5e9


class Cluster:
    def __init__(self, compute: Compute) -> None:
        self.compute = compute
        self.cpu_workers: list[str] | None = None
        """Set when only some workers should take data tasks."""
        if compute.scheduler:
            gpus, self.size = self._inspect(compute.scheduler)
        else:
            gpus = 0 if compute.device == "cpu" else len(local_gpus())
            cpus = compute.workers or max(1, min(CPU_COUNT, int(MEMORY_LIMIT / _WORKER_BYTES)))
            self.specs = worker_specs(cpus, local_gpus() if gpus else [], compute.fits_per_gpu)
            self.cpu_workers = [f"cpu-{number}" for number in range(cpus)] if gpus else None
            self.size = gpus * compute.fits_per_gpu or cpus
        if compute.device == "cuda" and not gpus:
            raise InputError(
                "--device cuda needs a GPU, and no worker has one. Use --device cpu, or "
                "--scheduler with workers started by `msdmt worker --gpus`."
            )
        self.device: Literal["cpu", "cuda"] = "cuda" if gpus and compute.device != "cpu" else "cpu"

    def placement(self, device: str) -> dict[str, Any]:
        """Dask annotations for a task that computes on `device`."""
        if device == "cuda":
            return {"resources": GPU}
        return {"workers": self.cpu_workers} if self.cpu_workers else {}

    @contextmanager
    def address(self) -> Iterator[str]:
        if self.compute.scheduler:
            yield self.compute.scheduler
            return
        with worker_settings(), TemporaryDirectory() as scratch:
            dask.config.set({"temporary-directory": scratch})
            # With no routes, the scheduler's HTTP port serves nothing.
            dask.config.set({"distributed.scheduler.http.routes": []})
            scheduler = {
                "host": "127.0.0.1",
                "dashboard_address": "127.0.0.1:0",
                "dashboard": False,
            }
            with SpecCluster(
                {
                    name: {"cls": Nanny, "options": spec | _LOCAL}
                    for name, spec in self.specs.items()
                },
                {"cls": Scheduler, "options": scheduler},
                silence_logs=logging.CRITICAL,
            ) as cluster:
                yield cluster.scheduler_address

    def _inspect(self, address: str) -> tuple[int, int]:
        try:
            client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError):
            raise InputError(
                f"No Dask scheduler answers at {address}. Check --scheduler."
            ) from None
        cache_root().mkdir(parents=True, exist_ok=True)
        with client, TemporaryDirectory(dir=cache_root()) as probe:
            workers = client.scheduler_info(n_workers=-1)["workers"]
            if not workers:
                raise InputError(f"{address} has no workers. Start some with `msdmt worker`.")
            try:
                answers = list(client.run(_view, probe).values())
            except ImportError:
                answers = [(None, True)]
        if any(code != installation() for code, _ in answers):
            raise InputError(f"Workers at {address} run other code. Install this MSDMT there.")
        if not all(shared for _, shared in answers):
            raise InputError(
                f"Workers at {address} do not share {cache_root().parent}. Mount it at that "
                "path on each of them, and set MSDMT_HOME to it."
            )
        gpus = [name for name, worker in workers.items() if worker["resources"].get("GPU")]
        self.cpu_workers = sorted(set(workers) - set(gpus)) if gpus else None
        return len(gpus), len(gpus if gpus and self.compute.device != "cpu" else workers)


_LOCAL = {"host": "127.0.0.1", "silence_logs": logging.CRITICAL}


def _view(probe: str) -> tuple[str, bool]:
    return installation(), Path(probe).exists() and Path(probe).parent == cache_root()


def local_gpus() -> list[str]:
    """What CUDA_VISIBLE_DEVICES must be to reach each GPU."""
    if not shutil.which("nvidia-smi"):  # spares importing torch
        return []
    import torch

    count, visible = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else [str(number) for number in range(count)]


def worker_specs(cpus: int, gpus: list[str], fits_per_gpu: int) -> dict[str, dict[str, Any]]:
    """Options of each worker process. Each runs one task on one thread, so results repeat."""
    threads = str(max(1, CPU_COUNT // max(1, cpus)))

    def spec(gpu: str) -> dict[str, Any]:
        env = {"CUDA_VISIBLE_DEVICES": gpu, "POLARS_MAX_THREADS": threads}
        # Dask would count mapped snapshots as the worker's memory, and kill fits that are fine.
        return {"nthreads": 1, "memory_limit": 0, "env": env, "resources": GPU if gpu else None}

    return {f"cpu-{number}": spec("") for number in range(cpus)} | {
        f"gpu-{number}-{slot}": spec(gpu)
        for number, gpu in enumerate(gpus)
        for slot in range(fits_per_gpu)
    }


@contextmanager
def worker_settings() -> Iterator[None]:
    before = dict(os.environ)
    spawn = "distributed.nanny.pre-spawn-environ"
    settings = {
        # Dask's default returns freed memory at once, and each tensor then faults it back in.
        spawn: dask.config.get(spawn)
        | {"MALLOC_TRIM_THRESHOLD_": 1 << 28, "MALLOC_MMAP_THRESHOLD_": 1 << 25},
        "distributed.scheduler.worker-saturation": 1.0,
        "distributed.scheduler.worker-ttl": None,
        "distributed.worker.profile.enabled": False,
    }
    try:
        with dask.config.set(settings):
            yield
    finally:  # Dask sets its workers' variables in this process too
        os.environ.clear()
        os.environ.update(before)
