"""What each of our processes does first."""

import gc
import signal


def collect_rarely() -> None:
    """Run garbage collection less often: our imports make a million long-lived objects."""
    gc.set_threshold(200_000, 20, 100)


def dask_setup(worker: object) -> None:
    """Dask calls this in each worker. Ctrl-C is for its parent, which stops it cleanly."""
    collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
