"""Worker processes, set up alike in a local cluster and by `msdmt worker`."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed.system import MEMORY_LIMIT

_WORKER_BYTES = 2.5e9


def default_workers() -> int:
    return max(1, min(CPU_COUNT, int(MEMORY_LIMIT / _WORKER_BYTES)))


def local_gpus() -> list[str]:
    """What CUDA_VISIBLE_DEVICES must be to reach each GPU."""
    if not shutil.which("nvidia-smi"):  # spares importing torch
        return []
    import torch

    count, visible = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else [str(number) for number in range(count)]


def worker_specs(cpus: int, gpus: list[str], fits_per_gpu: int) -> dict[str, dict[str, Any]]:
    """Options of each worker process. Each trains on one thread, so results always repeat."""
    threads = str(max(1, CPU_COUNT // max(1, cpus)))

    def spec(gpu: str) -> dict[str, Any]:
        return {
            "nthreads": 1,
            "memory_limit": 0,  # Dask would count mapped snapshots, and kill fits that are fine
            "env": {"CUDA_VISIBLE_DEVICES": gpu, "POLARS_MAX_THREADS": threads},
            "resources": {"GPU" if gpu else "CPU": 1},
        }

    return {f"cpu-{number}": spec("") for number in range(cpus)} | {
        f"gpu-{number}-{slot}": spec(gpu)
        for number, gpu in enumerate(gpus)
        for slot in range(fits_per_gpu)
    }


@contextmanager
def worker_settings() -> Iterator[None]:
    spawn = "distributed.nanny.pre-spawn-environ"
    # Dask's default returns freed memory at once, and each tensor then faults it back in.
    allocator = {"MALLOC_TRIM_THRESHOLD_": 1 << 28, "MALLOC_MMAP_THRESHOLD_": 1 << 25}
    settings = {
        spawn: dask.config.get(spawn) | allocator,
        "distributed.scheduler.worker-saturation": 1.0,  # a free worker takes the next fit
        "distributed.scheduler.worker-ttl": None,
        "distributed.worker.preload": ["flows.runtime.startup"],
        "distributed.worker.profile.enabled": False,
        "distributed.worker.http.routes": [],
    }
    before = dict(os.environ)
    try:
        with dask.config.set(settings):
            yield
    finally:  # Dask sets its workers' variables in this process too
        for name in set(os.environ) - set(before):
            del os.environ[name]
        os.environ.update(before)
