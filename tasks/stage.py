"""A stage writes one folder, named by everything that decides its content.

The folder appears by atomic rename, with a manifest of its files. Resuming is reusing the folders
that still match theirs.
"""

import json
import re
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from threading import Lock
from typing import Any

from pydantic_core import to_jsonable_python

from msdmt.files import atomic_write, remove_drafts
from tasks.cache import cache_root, discard, lock_of
from tasks.code import code_digest
from tasks.manifest import is_intact, write_manifest

_NUMERICAL = "lightgbm numba numpy polars scikit-learn scipy torch torch-geometric"
# Torch has one random state, so fits on a worker with several threads would not repeat.
_TRAINING = Lock()


@dataclass(frozen=True)
class Stage:
    function: Callable[..., None]
    trains: bool

    @property
    def name(self) -> str:
        return self.function.__name__

    def folder(self, arguments: dict[str, Any]) -> Path:
        # Other stages' folders count by their keys, so that a home can be moved.
        settings = _as_json(arguments).replace(_root_in_json(), "")
        key = digest([settings, _versions(), code_digest(self.function)])
        return cache_root() / ("fits" if self.trains else "data") / f"{self.name}-{key}"

    def produce(self, folder: Path, arguments: dict[str, Any]) -> Path:
        with lock_of(folder):  # two commands that want the same folder make it once
            if not is_intact(folder):
                discard(folder)
                remove_drafts(folder)
                with atomic_write(folder) as draft, _TRAINING if self.trains else nullcontext():
                    draft.mkdir()
                    self.function(draft, **arguments)
                    _require_intact(_inputs(arguments))
                    write_manifest(draft)
        return folder

    def __reduce__(self) -> tuple[Callable[[str], Any], tuple[str]]:
        return resolve_name, (f"{self.function.__module__}:{self.name}",)


def stage(*, trains: bool = False) -> Callable[[Callable[..., None]], Stage]:
    """Declare `function(out, **arguments)` a stage, keyed by its arguments and the code it reaches.

    A stage that `trains` takes a `device`, and runs on a GPU worker if that is "cuda".
    """
    return lambda function: Stage(function, trains)


def digest(values: Any) -> str:
    return sha256(_as_json(values).encode()).hexdigest()[:24]


def _require_intact(inputs: set[Path]) -> None:
    """What was made from a damaged folder would pass for sound after that folder is repaired."""
    for folder in inputs:
        if not is_intact(folder):
            raise OSError(f"{folder} was damaged while in use. Run the command again.")


def _inputs(arguments: dict[str, Any]) -> set[Path]:
    """The folders of other stages that the arguments name, at any depth."""
    found = re.findall(rf"{re.escape(_root_in_json())}/(\w+/\w+-\w+)", _as_json(arguments))
    return {cache_root() / folder for folder in found}


def _root_in_json() -> str:
    return _as_json(cache_root()).strip('"')


def _as_json(values: Any) -> str:
    return json.dumps(to_jsonable_python(values))


@cache
def _versions() -> list[str]:
    return [version(name) for name in _NUMERICAL.split()]
