"""A digest of the code that a function can reach, found by reading imports without running them.

A module of the library counts whole, with the modules that it imports anywhere and the data files
that it names. Outside the library, where unrelated stages share a file, only the definitions that
are used count. Comments, docstrings and layout never do.
"""

import ast
import re
import symtable
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from inspect import getfile
from pathlib import Path
from threading import Lock
from typing import Any

from msdmt.settings import CONFIGS, read_yaml

ROOT = CONFIGS.parent
_LIBRARY = "msdmt"
_PACKAGES = (_LIBRARY, "tasks")
_IMPORTERS = ("import_module", "resolve_name", "__import__")
_REFERENCE = re.compile(rf"({'|'.join(_PACKAGES)})(\.\w+)+:\w[\w.]*")
_CAN_NAME_A_FILE = {ast.Import, ast.ImportFrom, ast.Call, ast.Constant, ast.BinOp, ast.Attribute}
_WHOLE, _ON_IMPORT = "*", ""
_PARSING = Lock()  # Python 3.11 fails if two threads call `ast.parse` at once


@dataclass(frozen=True)
class _Part:
    """One name that a module defines, the `_WHOLE` module, or what it does `_ON_IMPORT`."""

    module: str
    file: Path
    name: str


@cache
def code_digest(function: Callable[..., Any]) -> str:
    """Raises ImportError if an import of our own code, or a file in configs/, cannot be found."""
    return _digest([_Part(function.__module__, Path(getfile(function)), function.__name__)])


@cache
def import_digest(path: str) -> str:
    """The same for what an import path such as `package.module:Class` names."""
    module, _, name = path.partition(":")
    with _PARSING:
        parts = list(_resolve(module, name, _Part("", ROOT / CONFIGS.name, _WHOLE)))
    return _digest(parts)


def _digest(waiting: list[_Part]) -> str:
    texts: dict[_Part, str] = {}
    while waiting:
        # How a stage is cached does not decide what it writes.
        if (part := waiting.pop()) in texts or (part.module, part.name) == ("tasks.stage", "stage"):
            continue
        with _PARSING:
            texts[part], used = _read(part)
        waiting += used
    lines = sorted(f"{part.module}:{part.name} {text}" for part, text in texts.items() if text)
    return sha256("\n".join(lines).encode()).hexdigest()


@cache
def installation() -> str:
    """Identifies all the code, which a worker must share with the flow that names its folders."""
    files = [file for name in (*_PACKAGES, CONFIGS.name) for file in sorted(_files(ROOT / name))]
    return sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()


@cache
def _read(part: _Part) -> tuple[str, list[_Part]]:
    """The part's own digest, which is empty if it has no code, and the parts that it uses."""
    statements, used = _statements(part.file), []
    if part.name != _WHOLE:
        wanted = {part.name} - {_ON_IMPORT}
        defined = {name for statement in statements for name in _defines(statement)}
        if not wanted <= defined:
            return _read(_Part(part.module, part.file, _WHOLE))  # such as a name set under `if`
        statements = [s for s in statements if part.name in (_defines(s) or [_ON_IMPORT])]
        names = {name for statement in statements for name in _globals(statement)}
        used = [_Part(part.module, part.file, name) for name in names & defined | {_ON_IMPORT}]
    nodes, text = _flatten(statements)
    used += [imported for node in nodes for imported in _imports(node, part)]
    text += "".join(map(_data, sorted(_data_files(nodes, part))))
    return sha256(text.encode()).hexdigest() if statements else "", used


def _flatten(statements: list[ast.stmt]) -> tuple[list[ast.AST], str]:
    """The nodes that can name a file, and the code as text. Quicker than `ast.dump`."""
    items: list[Any] = [statements]
    nodes: list[ast.AST] = []
    words: list[object] = []
    for item in items:
        if (kind := type(item)) is list:
            words.append(len(item))
            items += item
        elif isinstance(item, ast.AST):
            words.append(kind.__name__)
            for field in item._fields:
                items.append(getattr(item, field))
            if kind in _CAN_NAME_A_FILE or getattr(item, "id", "") == "CONFIGS":
                nodes.append(item)
        else:
            words.append((item,))
    return nodes, repr(words)


@cache
def _statements(file: Path) -> list[ast.stmt]:
    """A file's top level, without docstrings, and with one import for each imported name."""
    module = ast.parse(file.read_bytes(), file)
    _drop_docstrings(module)
    statements: list[ast.stmt] = []
    for statement in module.body:
        match statement:
            case ast.Import(names):
                statements += [ast.Import([name]) for name in names]
            case ast.ImportFrom(source, names, level):
                statements += [ast.ImportFrom(source, [name], level) for name in names]
            case ast.Pass():
                pass
            case _:
                statements.append(statement)
    return statements


def _drop_docstrings(node: Any) -> None:
    if body := getattr(node, "body", None):
        kept = [s for s in body if not (type(s) is ast.Expr and type(s.value) is ast.Constant)]
        node.body = kept or [ast.Pass()]
        for statement in kept:
            _drop_docstrings(statement)


def _defines(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return [name]
        case ast.Import([alias]) | ast.ImportFrom(_, [alias]) if alias.name != "*":
            return [alias.asname or alias.name.partition(".")[0]]
        case ast.If(ast.Name("TYPE_CHECKING"), [*body], []):
            aliases = [alias for each in body for alias in getattr(each, "names", [])]
            return [alias.asname or alias.name.partition(".")[0] for alias in aliases]
    return []


def _globals(statement: ast.stmt) -> Iterator[str]:
    """The module's names that the statement reads, which leaves out its arguments and locals."""
    scopes = [symtable.symtable(ast.unparse(statement), "", "exec")]
    for scope in scopes:
        scopes += scope.get_children()
        for symbol in scope.get_symbols():
            if symbol.is_referenced() and (symbol.is_global() or not scope.is_optimized()):
                yield symbol.get_name()


def _imports(node: ast.AST, within: _Part) -> Iterator[_Part]:
    match node:
        case ast.Import(names):
            for alias in names:
                yield from _resolve(alias.name, _WHOLE, within)
        case ast.ImportFrom(module, names, level):
            package = within.module.split(".")
            if within.file.stem == "__init__":
                package.append("__init__")
            source = ".".join(filter(None, [*package[:-level], module]))
            for alias in names:
                yield from _resolve(source, alias.name, within)
        case ast.Constant(str(text)) if _REFERENCE.fullmatch(text):
            yield from _resolve(text.partition(":")[0], _WHOLE, within)
        case ast.Call(ast.Name(called) | ast.Attribute(_, called), [name, *_]) if (
            called in _IMPORTERS
        ):
            yield from _imported_by_name(name, within)


def _imported_by_name(name: ast.expr, within: _Part) -> Iterator[_Part]:
    """A name held in a variable is the user's own code, which a stage takes as an argument."""
    match name:
        case ast.Constant(str(text)) if not text.startswith("."):
            yield from _resolve(text.partition(":")[0], _WHOLE, within)
        case ast.Constant() | ast.JoinedStr() | ast.BinOp():
            raise ImportError(
                f"{within.file}:{name.lineno} imports a computed name, so the cache cannot tell "
                'when that code changes. Use an import statement, or "package.module:name".'
            )


def _resolve(module: str, name: str, within: _Part) -> Iterator[_Part]:
    """The parts that `from module import name` brings in."""
    packages = module.split(".")
    if packages[0] not in _PACKAGES:
        return
    if name != _WHOLE and _source(f"{module}.{name}"):
        yield from _resolve(f"{module}.{name}", _WHOLE, within)
        if not _provides(module, name):
            return
    if not (file := _source(module)) or not (name == _WHOLE or _provides(module, name)):
        raise ImportError(f"{within.file} imports {name} from {module}, which cannot be found.")
    yield _Part(module, file, _WHOLE if packages[0] == _LIBRARY else name)
    for parent in (".".join(packages[:depth]) for depth in range(1, len(packages))):
        if file := _source(parent):
            yield _Part(parent, file, _ON_IMPORT)


@cache
def _source(module: str) -> Path | None:
    path = ROOT.joinpath(*module.split("."))
    # Listed, since some file systems would take the class `Model` for the module `model`.
    listed = _files(ROOT / module.partition(".")[0])
    return next((f for f in (path / "__init__.py", path.with_suffix(".py")) if f in listed), None)


@cache
def _provides(module: str, name: str) -> bool:
    if not (file := _source(module)):
        return False
    if any(name in _defines(statement) for statement in _statements(file)):
        return True
    return name in symtable.symtable(file.read_text("utf-8"), "", "exec").get_identifiers()


def _data_files(nodes: list[ast.AST], within: _Part) -> set[Path]:
    """Files and folders named as `CONFIGS / "name"`, or by their names if beside the module."""
    named, uses_of_configs = set(), 0
    for node in nodes:
        match node:
            case ast.Name("CONFIGS", ast.Load()) | ast.Attribute(_, "CONFIGS"):
                uses_of_configs += 1
            case ast.BinOp(ast.Name("CONFIGS"), ast.Div(), ast.Constant(str(name))):
                if not (path := ROOT / CONFIGS.name / name).exists():
                    raise ImportError(f"{within.file} reads {path}, which cannot be found.")
                named.add(path)
                uses_of_configs -= 1
            case ast.Constant(str(text)) if text.partition("/")[0] in _beside(within.file):
                named.add(within.file.with_name(text.partition("/")[0]))
    if uses_of_configs:  # with no name, it may read any of them
        named.add(ROOT / CONFIGS.name)
    return {file for path in named for file in _files(path)}


@cache
def _beside(module: Path) -> set[str]:
    """The names of the data files, and folders of them, next to a module."""
    paths = [path for path in module.parent.iterdir() if _files(path)]
    return {path.name for path in paths if all(file.suffix != ".py" for file in _files(path))}


@cache
def _data(file: Path) -> str:
    content = read_yaml(file) if file.suffix == ".yaml" else file.read_bytes()
    return sha256(repr([file.name, content]).encode()).hexdigest()


@cache
def _files(path: Path) -> set[Path]:
    found = [path] if path.is_file() else path.rglob("[!.]*")
    return {file for file in found if "__pycache__" not in file.parts and file.is_file()}
