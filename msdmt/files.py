"""Writing files and folders so that a reader sees all of them or nothing."""

import glob
import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import file_digest
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from msdmt.errors import InputError

PARTIAL = ".partial-"
# One slash is enough, since pathlib makes one of two.
_URL = re.compile(r"\s*([a-z][a-z0-9+_.-]*)(:[a-z0-9]*)*:(/|$)", re.IGNORECASE)


def local_path(path: str | Path) -> Path:
    """Refuse a URL, without showing it: it may hold a password."""
    if url := _URL.match(str(path)):
        raise InputError(
            f"A URL ({url[1][:20]}://...) cannot be used as a path. Give a path on this machine."
        )
    return Path(path)


def hide_urls(text: str) -> str:
    return re.sub(r"(?<=\w):/\S+", "://...", text)


@contextmanager
def atomic_write(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at; it is renamed to `target` on success."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{PARTIAL}{target.name}-{uuid4().hex[:8]}")
    try:
        yield draft
        draft.replace(target)
    finally:
        remove(draft)


@contextmanager
def create_like(target: Path, draft: Path, private: bool) -> Iterator[BinaryIO]:
    """Create the `draft` of `target`, readable by nobody who cannot read the present one.

    A `private` file is its owner's alone, unless they have opened it to a group and no further.
    """
    old = target.stat() if target.exists() else None
    start = 0o600 if private or old else 0o666
    with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, start)) as file:
        if old:
            mode = stat.S_IMODE(old.st_mode)
            if private and mode & stat.S_IRWXO:
                mode &= stat.S_IRWXU
            try:
                os.chown(draft, -1, old.st_gid)
            except OSError:
                mode &= ~stat.S_IRWXG
            draft.chmod(mode)
        yield file
        file.flush()
        os.fsync(file.fileno())


def write_file(target: Path, content: bytes, private: bool = False) -> None:
    """Replace a file atomically, with the permissions of `create_like`."""
    with atomic_write(target) as draft, create_like(target, draft, private) as file:
        file.write(content)


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def remove_drafts(target: Path) -> None:
    """Remove what killed runs left of `atomic_write(target)`. Hold the target's lock meanwhile."""
    for draft in target.parent.glob(f"{PARTIAL}{glob.escape(target.name)}-{'?' * 8}"):
        remove(draft)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
