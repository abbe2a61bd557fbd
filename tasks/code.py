"""A digest of the code that a module can reach, found by reading imports without running them.

A module counts whole, with our modules that it imports anywhere and the data files that it names.
So unrelated stages have files of their own. Comments, docstrings and layout never count.
"""

import ast
import re
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from threading import Lock
from typing import Any

import grimp

from msdmt.settings import CONFIGS, read_yaml

ROOT = CONFIGS.parent
_PACKAGES = ("msdmt", "tasks")
_IMPORT = re.compile(r"^ *(?:from|import) ((?:msdmt|tasks)\.[\w.]+)", re.MULTILINE)
_CONFIG = re.compile(r"\bCONFIGS(?: / '([^']+)'| / |\.)")  # with no name, the whole folder
_PARSING = Lock()  # Python 3.11 fails if two threads call `ast.parse` at once


def code_digest(function: Callable[..., Any]) -> str:
    return import_digest(function.__module__)


@cache
def import_digest(path: str) -> str:
    """For an import path such as `package.module:Class`. Only our own code counts.

    Raises ImportError if one of our modules, or a file in configs/, cannot be found.
    """
    with _PARSING:
        digests = [f"{name} {_digest(name)}" for name in sorted(_reached(path.partition(":")[0]))]
    return sha256("\n".join(digests).encode()).hexdigest()


@cache
def installation() -> str:
    """Identifies all the code, which a worker must share with the flow that names its folders."""
    files = [file for name in (*_PACKAGES, CONFIGS.name) for file in _files(ROOT / name)]
    return sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()


@cache
def _graph() -> grimp.ImportGraph:
    graph = grimp.build_graph(*_PACKAGES, exclude_type_checking_imports=True, cache_dir=None)
    graph.remove_module("tasks.stage")  # how a stage is cached does not decide what it writes
    return graph


def _reached(module: str) -> set[str]:
    """The module, those that it imports at any depth, and the packages that hold them."""
    imported = _graph().find_upstream_modules(module) if module in _graph().modules else set()
    ours = [name.split(".") for name in {module, *imported} if name.split(".")[0] in _PACKAGES]
    return {".".join(parts[: depth + 1]) for parts in ours for depth in range(len(parts))}


@cache
def _digest(module: str) -> str:
    file = _source(module)
    tree = ast.parse(file.read_bytes(), file)
    _drop_docstrings(tree)
    code = ast.unparse(tree)
    for imported in _IMPORT.findall(code):  # grimp passes over a missing module in silence
        _source(imported)
    named = [_existing(ROOT / CONFIGS.name / name, name) for name in _CONFIG.findall(code)]
    named += [p for p in sorted(file.parent.glob("*.*")) if repr(p.name) in code]
    data = [_data(each) for path in named for each in _files(path)]
    return sha256(repr([code, data]).encode()).hexdigest()


def _drop_docstrings(node: Any) -> None:
    if body := getattr(node, "body", None):
        node.body = [s for s in body if not (type(s) is ast.Expr and type(s.value) is ast.Constant)]
        for statement in node.body:
            _drop_docstrings(statement)


def _source(module: str) -> Path:
    path = ROOT.joinpath(*module.split("."))
    package = path / "__init__.py"
    return package if package.exists() else _existing(path.with_suffix(".py"), module)


def _existing(path: Path, name: str) -> Path:
    if not path.exists():
        raise ImportError(f"A stage needs {name}, but {path} cannot be found.")
    return path


@cache
def _data(file: Path) -> object:
    return file.name, read_yaml(file) if file.suffix == ".yaml" else file.read_bytes()


def _files(path: Path) -> list[Path]:
    found = [path] if path.is_file() else path.rglob("[!.]*")
    return sorted(file for file in found if "__pycache__" not in file.parts and file.is_file())
