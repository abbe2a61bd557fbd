"""A list of a folder's files, kept inside it, which tells whether they are still as written."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from msdmt.files import atomic_write, digest_of

_NAME = ".manifest.json"
_ALWAYS_READ = 2**20
"""Files of up to this many bytes are read at every check; larger ones, if their times changed."""


class _File(BaseModel):
    size: int
    times: tuple[int, int]
    """When its content and its metadata last changed. A copy can keep the first, not the second."""
    digest: str


_Manifest = TypeAdapter(dict[str, _File])


def write_manifest(folder: Path) -> None:
    _save({name: _describe(folder / name) for name in _names(folder, "*")}, folder)


def is_intact(folder: Path) -> bool:
    """Whether the folder has the files that its manifest lists, and no other but hidden ones."""
    try:
        written = _Manifest.validate_json((folder / _NAME).read_bytes())
        found = {name: _describe(folder / name, file) for name, file in written.items()}
    except (OSError, ValueError):
        return False
    changed = any(found[name].digest != file.digest for name, file in written.items())
    if changed or _names(folder, "[!.]*") - written.keys():
        return False
    if found != written:  # copied or linked: with the new times, the next check is quick again
        with suppress(OSError):
            _save(found, folder)
    return True


def _describe(path: Path, before: _File | None = None) -> _File:
    status = path.stat()
    size, times = status.st_size, (status.st_mtime_ns, status.st_ctime_ns)
    if before and size > _ALWAYS_READ and (size, times) == (before.size, before.times):
        return before
    return _File(size=size, times=times, digest=digest_of(path))


def _names(folder: Path, pattern: str) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob(pattern) if path.is_file()}


def _save(files: dict[str, _File], folder: Path) -> None:
    with atomic_write(folder / _NAME) as draft:
        draft.write_bytes(_Manifest.dump_json(files))
