"""`msdmt worker`: start workers on this machine, for a Dask scheduler."""

import asyncio
import os
import signal
import socket
from contextlib import AsyncExitStack
from typing import Any

from distributed import Nanny

from flows.options.services import WorkerOptions
from flows.runtime.workers import default_workers, local_gpus, worker_settings, worker_specs
from msdmt.errors import InputError
from tasks.environment import make_home


def worker(options: WorkerOptions) -> None:
    gpus = local_gpus() if options.gpus else []
    if options.gpus and not gpus:
        raise InputError("--gpus was given, but torch finds no GPU here. Check `nvidia-smi`.")
    cpus = options.workers or (0 if gpus else default_workers())
    make_home()
    with worker_settings():
        asyncio.run(_work(options.scheduler, worker_specs(cpus, gpus, options.fits_per_gpu)))


async def _work(scheduler: str, specs: dict[str, dict[str, Any]]) -> None:
    stop = asyncio.Event()
    for reason in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(reason, stop.set)
    prefix = f"{socket.gethostname()}-{os.getpid()}"
    nannies = [
        Nanny(
            scheduler,
            name=f"{prefix}-{name}",
            death_timeout=120,
            dashboard_address="127.0.0.1:0",
            **spec,
        )
        for name, spec in specs.items()
    ]
    async with AsyncExitStack() as stack:
        await asyncio.gather(*map(stack.enter_async_context, nannies))
        ends = [asyncio.create_task(end) for end in (stop.wait(), *(n.finished() for n in nannies))]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
