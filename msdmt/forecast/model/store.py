"""A model's folder, which at every instant holds the whole old model or the whole new one.

Files are named by their content, and `model.json` lists them. Replacing that one file, by rename,
is what replaces the model.
"""

import glob
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msdmt.errors import InputError
from msdmt.files import PARTIAL, local_path, remove, write_file
from msdmt.outputs.claim import Claim
from msdmt.outputs.owner import Owner

FOLDER = "model"
FORMAT_VERSION = 1
_FORMAT = "msdmt model"
_INDEX = "model.json"
_OURS = re.compile(
    r"(card|parts|network|trees)(-\w+)?-[0-9a-f]{16}\.(json|txt|safetensors)"
    rf"|{re.escape(PARTIAL)}(card|parts|network|trees|model|\.msdmt)[-.][\w.-]+"
)


def model_claim(folder: Path, owner: Owner | None) -> Claim:
    """A model may go where there is nothing, this game's model, or what a killed save left."""
    if local_path(folder).is_file():
        raise InputError(f"{folder} is not a model. Move it away, or choose another folder.")
    advice = "What is not a model as we saved it stays. Move it away, or choose another folder."
    others = [] if _index(folder) else [path.name for path in folder.glob("[!.]*")]
    writes = [_INDEX, *(glob.escape(name) for name in others if not _OURS.fullmatch(name))]
    return Claim(folder, [owner] if owner else [], writes, advice=advice)


def write_files(folder: Path, files: Mapping[str, bytes], owner: Owner | None = None) -> None:
    """The `owner` is by default the game on the model's card."""
    claim = model_claim(folder, owner or _owner_of(files))
    with claim.delivery() as delivery, TemporaryDirectory() as scratch:
        delivery.check()
        digests = {name: _digest(content) for name, content in files.items()}
        for name, content in files.items():
            write_file(folder / _stored(name, digests[name]), content)
        index = {"format": _FORMAT, "format_version": FORMAT_VERSION, "files": digests}
        Path(scratch, _INDEX).write_text(json.dumps(index, indent=1))
        delivery.put({_INDEX: Path(scratch, _INDEX)})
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


def _owner_of(files: Mapping[str, bytes]) -> Owner | None:
    with suppress(LookupError, ValueError):
        card = json.loads(files["card.json"])
        return Owner.model_validate(card["shape"].get("owner") or {"name": card["game"]})
    return None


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


def _stored(name: str, digest: str) -> str:
    return name.replace(".", f"-{digest}.", 1)


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:16]
