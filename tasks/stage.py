"""A stage writes one folder, named by everything that decides its content.

The folder appears by atomic rename, so one that exists is finished. That is all of resuming.
"""

import inspect
import json
from collections.abc import Callable, Sequence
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

import msdmt
from msdmt.files import ASIDE, aside, remove
from msdmt.settings import CONFIGS
from tasks.cache import cache_root, lock_of

_LIBRARY = Path(msdmt.__file__).parent
_NUMERICAL = "lightgbm numba numpy polars scikit-learn scipy torch torch-geometric"
# Torch has one random state, so fits on a worker with several threads would not repeat.
_TRAINING = Lock()


@dataclass(frozen=True)
class Stage:
    function: Callable[..., None]
    uses: Sequence[str]
    trains: bool

    @property
    def name(self) -> str:
        return self.function.__name__

    def folder(self, arguments: dict[str, Any]) -> Path:
        settings = json.dumps(to_jsonable_python(arguments))
        # Other stages' folders count by their keys, so that a home can be moved.
        settings = settings.replace(json.dumps(str(cache_root()))[1:-1], "")
        sources = [Path(inspect.getfile(self.function)), *(_LIBRARY / name for name in self.uses)]
        key = digest([settings, _versions(), *map(source_digest, sources)])
        return cache_root() / ("fits" if self.trains else "data") / f"{self.name}-{key}"

    def produce(self, folder: Path, arguments: dict[str, Any]) -> Path:
        with lock_of(folder):  # two commands that want the same folder make it once
            if not folder.exists():
                for abandoned in folder.parent.glob(f"{ASIDE}{folder.name}-*"):
                    remove(abandoned)
                with aside(folder) as draft, _TRAINING if self.trains else nullcontext():
                    draft.mkdir()
                    self.function(draft, **arguments)
        return folder

    def __reduce__(self) -> tuple[Callable[[str], Any], tuple[str]]:
        return resolve_name, (f"{self.function.__module__}:{self.name}",)


def stage(*uses: str, trains: bool = False) -> Callable[[Callable[..., None]], Stage]:
    """Declare `function(out, **arguments)` a stage that `uses` these subpackages of the library.

    A stage that `trains` takes a `device`, and runs on a GPU worker if that is "cuda".
    """
    return lambda function: Stage(function, uses, trains)


def digest(values: Any) -> str:
    return sha256(json.dumps(to_jsonable_python(values)).encode()).hexdigest()[:24]


@cache
def source_digest(path: Path) -> str:
    files = [path] if path.is_file() else sorted(path.rglob("*"))
    texts = [file.read_bytes() for file in files if file.suffix in (".py", ".html", ".yaml")]
    return sha256(b"\0".join(texts)).hexdigest()


def installation() -> str:
    """Identifies the code, which a worker must share with the flow that names its folders."""
    return digest([source_digest(path) for path in (_LIBRARY, CONFIGS, Path(__file__).parent)])


@cache
def _versions() -> list[str]:
    return [version(name) for name in _NUMERICAL.split()]
