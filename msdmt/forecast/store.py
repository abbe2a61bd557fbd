"""A model's folder, which at every instant holds the whole old model or the whole new one.

Files are named by their content, and `model.json` lists them. Replacing that one file, by rename,
is what replaces the model.
"""

import json
import os
import re
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from filelock import FileLock

from msdmt.errors import InputError
from msdmt.files import ASIDE, aside, remove

FOLDER = "model"
FORMAT_VERSION = 1
_FORMAT = "msdmt model"
_INDEX = "model.json"
_LOCK = ".model.lock"
_OURS = re.compile(
    r"(card|parts|network|trees-\d)-[0-9a-f]{16}\.(json|txt|safetensors)"
    rf"|{re.escape(ASIDE)}(card|parts|network|trees|model)[-.][\w.-]+"
)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    require_replaceable(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK):
        digests = {name: _digest(content) for name, content in files.items()}
        for name, content in files.items():
            _write(folder / _stored(name, digests[name]), content)
        index = {"format": _FORMAT, "format_version": FORMAT_VERSION, "files": digests}
        _write(folder / _INDEX, json.dumps(index, indent=1).encode())
        current = {_stored(*entry) for entry in digests.items()}
        for path in folder.iterdir():
            if _OURS.fullmatch(path.name) and path.name not in current:
                remove(path)


def read_files(folder: Path) -> dict[str, bytes]:
    """From a model's folder, or the output folder that holds it."""
    folder = folder / FOLDER if _index(folder / FOLDER) else folder
    while index := _index(folder):
        if (version := index.get("format_version")) != FORMAT_VERSION:
            raise InputError(f"{folder} has the model format {version}. Upgrade msdmt to open it.")
        try:
            return {name: _read(folder, name, digest) for name, digest in index["files"].items()}
        except (OSError, ValueError, LookupError, AttributeError) as error:
            if _index(folder) == index:  # or else it was replaced while it was being read
                raise InputError(
                    f"The model in {folder} is damaged ({error}). Copy it again, or train again."
                ) from None
    raise InputError(f"{folder} holds no model. Give the folder that `msdmt train` wrote.")


def require_replaceable(folder: Path) -> None:
    """A model may go where there is nothing, a model, or what a killed save left."""
    if not folder.exists() or _index(folder):
        return
    if not folder.is_dir() or any(
        not (_OURS.fullmatch(path.name) or path.name == _LOCK) for path in folder.iterdir()
    ):
        raise InputError(
            f"{folder} exists and is not a model, so it will not be replaced. "
            "Move it away, or choose another folder."
        )


def _index(folder: Path) -> dict[str, Any] | None:
    try:
        index = json.loads((folder / _INDEX).read_bytes())
    except (OSError, ValueError):
        return None
    return index if isinstance(index, dict) and index.get("format") == _FORMAT else None


def _read(folder: Path, name: str, digest: str) -> bytes:
    stored = _stored(name, digest)
    if not _OURS.fullmatch(stored) or _digest(content := (folder / stored).read_bytes()) != digest:
        raise ValueError(f"{stored} is not as it was saved")
    return content


def _write(path: Path, content: bytes) -> None:
    with aside(path) as draft, draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _stored(name: str, digest: str) -> str:
    return name.replace(".", f"-{digest}.", 1)


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:16]
