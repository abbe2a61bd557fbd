"""`msdmt clean`: free what can be made again. Models, reports, studies and history stay."""

from flows.options.services import CleanOptions
from msdmt.files import remove
from tasks.cache import cache_root, prune, size_of
from tasks.environment import make_home
from tasks.tracking import synced_runs


def clean(options: CleanOptions) -> None:
    make_home()
    freed = prune(options.keep_gb * 1e9)
    for run in synced_runs():
        freed += size_of(run)
        remove(run)
    print(
        f"Freed {freed / 1e6:,.0f} MB. {cache_root()} holds {size_of(cache_root()) / 1e6:,.0f} MB."
    )
