"""The cache of finished stages: which runs are using it, and evicting what is unused."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from msdmt.files import PARTIAL, remove
from tasks.environment import home
from tasks.manifest import is_intact


def cache_root() -> Path:
    return home() / "cache"


def lock_of(folder: Path) -> FileLock:
    return FileLock(cache_root() / "locks" / folder.name)


def reuse(folder: Path) -> bool:
    """Whether the folder is finished and intact. If so, it is kept until the current run ends."""
    try:
        os.utime(folder)
    except FileNotFoundError:
        return False
    return is_intact(folder)


def discard(entry: Path) -> None:
    """Delete an entry. It is renamed first, so that a kill never leaves part of it in use."""
    with suppress(FileNotFoundError):
        remove(entry.rename(entry.with_name(f"{PARTIAL}old-{os.urandom(4).hex()}")))


@contextmanager
def running(run_id: str) -> Iterator[None]:
    """Mark a run as live. The lock dies with the process; the marker stays if it was killed."""
    marker = home() / "running" / f"{run_id}.run"
    with FileLock(marker.with_suffix(".lock")):
        marker.touch()
        try:
            yield
        finally:
            marker.unlink(missing_ok=True)
    marker.with_suffix(".lock").unlink(missing_ok=True)


def take_dead_runs() -> list[str]:
    """The ids of the runs that were killed since the last call."""
    dead = [marker for marker in _markers() if not is_locked(marker.with_suffix(".lock"))]
    killed = [marker.stem for marker in dead if marker.exists()]
    for marker in dead:
        marker.unlink(missing_ok=True)
        marker.with_suffix(".lock").unlink(missing_ok=True)
    return killed


def prune(keep_bytes: float) -> int:
    """Free cached work down to `keep_bytes`, and return the bytes freed.

    Data goes before fits, which are small and slow to make; within each, the least recently used.
    """
    with FileLock(cache_root() / "locks" / "prune"):
        entries = [*_by_age("data"), *_by_age("fits")]
        sizes = [size_of(entry) for entry in entries]
        freed, excess, busy_since = 0, sum(sizes) - keep_bytes, _busy_since()
        for entry, size in zip(entries, sizes, strict=True):
            wanted = freed < excess or entry.name.startswith(PARTIAL)
            if wanted and _modified(entry) < busy_since:
                discard(entry)
                remove(Path(lock_of(entry).lock_file))
                freed += size
    return freed


def size_of(folder: Path) -> int:
    total = 0.0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                status = Path(parent, name).stat()
                total += status.st_size / status.st_nlink
    return round(total)


def _busy_since() -> float:
    """Anything used after this may belong to a live run."""
    live = [marker for marker in _markers() if is_locked(marker.with_suffix(".lock"))]
    return min([time.time(), *map(_modified, live)])


def _by_age(kind: str) -> list[Path]:
    return sorted((cache_root() / kind).glob("*"), key=_modified)


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except FileNotFoundError:  # another run has just renamed or removed it
        return float("inf")


def _markers() -> list[Path]:
    return list((home() / "running").glob("*.run"))


def is_locked(lock: Path) -> bool:
    try:
        with FileLock(lock, blocking=False):
            return False
    except Timeout:
        return True
