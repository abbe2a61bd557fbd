"""Finding a table's files, and opening one as whatever its first bytes say that it is."""

import glob
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader, BytesIO
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

import fastavro
import polars as pl
from fsspec.compression import compr

from msdmt.data.game import TableSpec
from msdmt.data.reading.nested import nested_source
from msdmt.data.reading.source import Source
from msdmt.data.reading.text import blocks, header_of, text_source
from msdmt.data.reading.values import BadValue, decoded
from msdmt.errors import InputError

FREE_BYTES, MOST_RATIO = 100 << 20, 200
_PACKED = {b"\x1f\x8b\x08": "gzip", b"(\xb5/": "zstd", b"BZh": "bz2", b"\xfd7z": "xz"}
_VERSIONED = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}
_AS_TEXT: Any = {"has_header": False, "infer_schema_length": 0, "raise_if_empty": False}
_STALE = "table, whose files also hold deleted rows. Export its current version as Parquet."


def find(pattern: str) -> list[Path]:
    """The files that a path or glob names. A folder names its files, bar those like _SUCCESS."""
    found = set()
    for path in map(Path, glob.glob(pattern, recursive=True)):  # noqa: PTH207
        found |= {path, *(each for each in path.rglob("*") if _is_data(each.relative_to(path)))}
    for folder in {folder for path in found for folder in path.parents}:
        for kind in (kind for sign, kind in _VERSIONED.items() if any(folder.glob(sign))):
            raise InputError(f"{folder} holds a {kind} {_STALE}")
    return sorted(filter(Path.is_file, found))


def _is_data(path: Path) -> bool:
    return not any(part.startswith((".", "_", "~$")) for part in path.parts)


@contextmanager
def blaming(name: object) -> Iterator[None]:
    """Turn what goes wrong in reading a file into a message that names it."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except BadValue as error:
        raise InputError(f"{name}: {error}") from None
    except Exception as error:  # each format's library has errors of its own
        cause = str(error).split("\n")[0][:200]
        problem = f"is cut short or malformed ({cause}). Export it again."
        if isinstance(error, RecursionError) or "DepthLimit" in cause:
            problem = "is nested too deeply. Export flatter rows."
        elif isinstance(error, UnicodeError) or "utf8" in cause.lower().replace("-", ""):
            problem = f"cannot be decoded ({cause}). Set `encoding`."
        elif isinstance(error, OSError) and error.errno:
            problem = f"cannot be read: {error.strerror}."
        raise InputError(f"{name} {problem}") from None


def sources(file: Path, table: TableSpec, peek: bool = False) -> Iterator[tuple[str, Source]]:
    """The name and rows of a file, or of each of its members or sheets. `peek` reads the start."""
    room = FREE_BYTES + MOST_RATIO * file.stat().st_size

    def spend(size: int) -> None:
        nonlocal room
        if (room := room - size) < 0:
            raise BadValue(f"it unpacks to over {MOST_RATIO} times its size. Unpack it yourself.")

    def saved(chunks: Iterable[bytes], copy: Path) -> Path:
        with copy.open("wb") as out:
            for chunk in chunks:
                spend(out.write(chunk))
        return copy

    def opened(stream: Any, name: str) -> Iterator[tuple[str, Source]]:
        with blaming(name), TemporaryDirectory(prefix="msdmt-") as scratch:
            magic, path, copy = stream.peek(4)[:4], file, Path(scratch, "copy")
            if magic[:3] in _PACKED:
                yield from opened(compr[_PACKED[magic[:3]]](stream, mode="rb"), name)
                return
            if magic == b"\xd0\xcf\x11\xe0":
                raise BadValue("this is an old or locked workbook. Save it as xlsx or CSV.")
            if magic == b"Obj\x01":
                path = saved(islice(_avro_lines(stream), 1000 if peek else None), copy)
            elif peek and magic not in (b"PAR1", b"PK\x03\x04"):
                path = saved(islice(blocks(stream), 1), copy)
            elif stream is not whole:
                path = saved(blocks(stream), copy)
            if magic == b"PK\x03\x04":
                with ZipFile(path) as archive:
                    yield from members(archive, name)
            elif magic == b"PAR1":
                rows = pl.scan_parquet(path, glob=False, hive_partitioning=False)
                yield name, nested_source(rows, table.names)
            elif source := text_source(path, Path(scratch), table, peek):
                yield name, source

    def members(archive: ZipFile, name: str) -> Iterator[tuple[str, Source]]:
        if any("_delta_log/" in member for member in archive.namelist()):
            raise BadValue(f"this is a Delta {_STALE}")
        if "[Content_Types].xml" not in archive.namelist():
            for member in sorted(each for each in archive.namelist() if _is_data(Path(each))):
                yield from opened(archive.open(member), f"{name}/{member}")
        elif not peek:
            spend(sum(member.file_size for member in archive.infolist()))
            for sheet, text in _sheets(Path(str(archive.filename)), table.names):
                content = BytesIO(text.encode(table.encoding or "utf-8"))
                yield from opened(BufferedReader(content), f"{name}/{sheet}")

    with blaming(file), file.open("rb") as whole:
        yield from opened(whole, str(file))


def _avro_lines(stream: Any) -> Iterator[bytes]:
    def spelled(value: object) -> str:
        return decoded(pl.Series([value]))[0] if isinstance(value, bytes) else str(value)

    return (json.dumps(row, default=spelled).encode() + b"\n" for row in fastavro.reader(stream))


def _sheets(path: Path, names: list[str]) -> list[tuple[str, str]]:
    """As CSV, each sheet that shows most of the named columns or, if none does, every sheet."""
    # Long ids that floats hold exactly were stored as floats. Spelled so, they are refused.
    number = pl.all().cast(pl.Float64, strict=False)
    long, exact = number.abs() >= 2**53, number.cast(pl.Int128, strict=False).cast(pl.String)
    lost = long & (~long | (exact == pl.all())).all()
    cell = pl.when(lost).then(number.cast(pl.String)).otherwise(pl.all())
    dates = cell.str.strip_suffix(" 00:00:00")
    cell = pl.when(dates.str.contains(r"\d:\d").any()).then(cell).otherwise(dates)
    sheets = pl.read_excel(path.read_bytes(), sheet_id=0, **_AS_TEXT).items()
    texts = [(name, rows.select(cell).write_csv(include_header=False)) for name, rows in sheets]
    return [x for x in texts if 2 * len(header_of(x[1], names)[1]) > len(set(names))] or texts
