"""Writing files and folders so that a reader sees all of them or nothing."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

ASIDE = ".partial-"


@contextmanager
def aside(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at; it is renamed to `target` on success."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{ASIDE}{target.name}-{uuid4().hex[:8]}")
    try:
        yield draft
        draft.replace(target)
    finally:
        remove(draft)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
