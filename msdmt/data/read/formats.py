"""Finding a table's files, and opening one as whatever format it holds."""

import csv
import glob
import gzip
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import polars as pl

from msdmt.data.read.nested import nested_source
from msdmt.data.read.source import Source, fold
from msdmt.data.read.text import text_source
from msdmt.data.read.values import BadValue
from msdmt.errors import InputError


def find(pattern: str) -> list[Path]:
    """The files that a path or glob names. A folder names its files, bar those like _SUCCESS."""
    files = []
    for path in map(Path, glob.glob(pattern, recursive=True)):  # noqa: PTH207
        inside = path.rglob("*") if path.is_dir() else ()
        files += [p for p in inside if not any(s[0] in "._" for s in p.relative_to(path).parts)]
        files.append(path)
    return sorted({file for file in files if file.is_file()})


@contextmanager
def open_source(
    path: Path, names: Sequence[str], encoding: str | None, peek: bool = False
) -> Iterator[Source | None]:
    """The file's rows, or None if it is empty. With `peek`, enough of them to see the columns."""
    try:
        with ExitStack() as stack:
            source = _source(path, stack, names, encoding, peek)
            if source:  # folders named like day=2021-03-01 are columns
                pairs = (part.split("=", 1) for part in path.parent.parts if "=" in part)
                for key, value in pairs:
                    if fold(key) in map(fold, names):
                        source.columns.setdefault(key, pl.repeat(value, pl.len()))
            yield source
    except BadValue as error:
        raise InputError(f"{path}: {error}") from None
    except UnicodeError as error:
        raise InputError(f"{path} cannot be decoded ({error}). Set `encoding`.") from None
    except (pl.exceptions.PolarsError, csv.Error, EOFError, gzip.BadGzipFile, zlib.error) as error:
        cause = str(error).split("\n")[0][:200]
        raise InputError(
            f"{path} is cut short or malformed ({cause}). Check its quotes and its end, "
            "or export it again."
        ) from None
    except PermissionError as error:
        raise InputError(f"Cannot read {error.filename}. Check its permissions.") from None


def _open(path: Path) -> IO[bytes]:
    with path.open("rb") as stream:
        zipped = stream.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else path.open("rb")  # type: ignore[return-value]


def _source(
    path: Path, stack: ExitStack, names: Sequence[str], encoding: str | None, peek: bool
) -> Source | None:
    stream = stack.enter_context(_open(path))
    magic = stream.read(4)
    stream.seek(0)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        raise BadValue("this is a workbook or a zip archive. Save it as CSV, or unpack it.")
    if magic != b"PAR1":
        return text_source(stream, _scratch(stack), names, encoding, peek)
    if isinstance(stream, gzip.GzipFile):
        path = _scratch(stack)
        with path.open("wb") as out:
            shutil.copyfileobj(stream, out)
    return nested_source(pl.scan_parquet(path, glob=False, hive_partitioning=False), names)


def _scratch(stack: ExitStack) -> Path:
    return Path(stack.enter_context(TemporaryDirectory(prefix="msdmt-")), "plain")
