"""Opening one CSV, JSON Lines or Parquet file, and finding the columns that game.yaml names."""

import codecs
import csv
import glob
import gzip
import io
import json
import re
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import polars as pl
from charset_normalizer import from_bytes

from msdmt.data.read.nested import fold, leaves, pick, schema_of
from msdmt.data.read.values import BadValue
from msdmt.errors import InputError

TITLE_LINES = 100
_NAN = re.compile(r'(?:(?<=[^\\]":)|(?<=[^\\]": ))NaN\b')  # Python writes it, though JSON has none
_BLOCK = 1 << 20
_ENCODINGS = ["utf_16", "cp1252", "gb18030", "cp932", "cp949"]


@dataclass
class Source:
    rows: pl.LazyFrame
    columns: dict[str, pl.Expr]
    """Every column and nested field, by the name that the file gives it."""
    checks: dict[str, pl.Expr] = field(default_factory=dict)
    """Only CSV has them: which rows repeat the `header`, and the spare cell of `ragged` ones."""
    semicolons: bool = False
    guess: str | None = None
    """The encoding, where it is not Unicode and so could only be guessed."""
    sparse: bool = False
    """Whether a field that no row has is simply empty, as in JSON."""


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
        with TemporaryDirectory(prefix="msdmt-") as scratch, _open(path) as stream:
            source = _source(path, stream, Path(scratch) / "plain", names, encoding, peek)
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
    path: Path,
    stream: IO[bytes],
    copy: Path,
    names: Sequence[str],
    encoding: str | None,
    peek: bool,
) -> Source | None:
    magic = stream.read(4)
    stream.seek(0)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        raise BadValue("this is a workbook or a zip archive. Save it as CSV, or unpack it.")
    if magic == b"PAR1":
        if isinstance(stream, gzip.GzipFile):
            with copy.open("wb") as out:
                shutil.copyfileobj(stream, out)
        plain = copy if copy.exists() else path
        return _nested(pl.scan_parquet(plain, glob=False, hive_partitioning=False), names)
    found = encoding or _encoding(stream, peek)
    text = io.TextIOWrapper(stream, found)
    lines = (line.lstrip("\ufeff") for line in text)
    head = list(islice((line for line in lines if line.strip()), 1))
    if not head:
        return None
    is_json = head[0].lstrip().startswith("{")
    if "".join(head[0].split())[:2] in ("[", "[{"):
        raise BadValue("this is a JSON array. Export JSON Lines: one object on each line.")
    head += islice(lines, TITLE_LINES)
    start, separator = (-1, "") if is_json else _header(head, names)
    with copy.open("w", encoding="utf-8") as out:
        rest = io.StringIO() if peek else text
        if is_json:
            out.writelines(_NAN.sub("null", s) if "NaN" in s else s for s in chain(head, rest))
        elif f"{separator} " in head[start]:  # Polars sees no quote after a space
            rows = csv.reader(
                chain(head[start + 1 :], rest), delimiter=separator, skipinitialspace=True
            )
            csv.writer(out, delimiter=separator, lineterminator="\n").writerows(rows)
        else:
            out.writelines(head[start + 1 :])
            shutil.copyfileobj(rest, out, _BLOCK)
    source = (
        _json(copy, names) if is_json else _csv(copy, _cells(head[start], separator), separator)
    )
    source.guess = None if encoding or found.startswith("utf") else found
    return source


def _encoding(stream: IO[bytes], peek: bool) -> str:
    """Only bytes that cannot be UTF-8 are guessed at: a guess can take UTF-8 for Japanese."""
    utf8 = codecs.getincrementaldecoder("utf-8")()
    try:
        while block := stream.read(_BLOCK):
            utf8.decode(block)
            if peek:
                break
    except UnicodeDecodeError:
        # To the line's end, so as not to split a character. UTF-16 is whole at any even length.
        block += b"" if b"\0" in block else stream.readline(_BLOCK)
        if best := from_bytes(block, threshold=1, cp_isolation=_ENCODINGS).best():
            return best.encoding
        raise BadValue(
            "this is no CSV, JSON Lines or Parquet. If it is text, set `encoding`."
        ) from None
    finally:
        stream.seek(0)
    return "utf-8"


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _header(lines: list[str], names: Sequence[str]) -> tuple[int, str]:
    """The first line, and the separator, that show the most of the named columns."""
    wanted = set(map(fold, names))

    def fit(choice: tuple[int, str]) -> tuple[int, int, int]:
        cells = _cells(lines[choice[0]][:100_000], choice[1])
        return len(wanted & set(map(fold, cells))), -choice[0], len(cells)

    return max(product(range(len(lines)), ",;\t|"), key=fit)


def _csv(path: Path, header: list[str], separator: str) -> Source:
    while header and not header[-1]:
        header.pop()
    # One spare column shows rows that have more cells than the header.
    schema = {f"c{number}": pl.String for number in range(len(header) + 1)}
    rows = pl.scan_csv(
        path,
        has_header=False,
        separator=separator,
        schema=schema,
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
        raise_if_empty=False,
        glob=False,
    )
    *cells, spare = map(pl.col, schema)
    columns: dict[str, pl.Expr] = {}
    for name, cell in zip(header, cells, strict=True):
        columns[name + " " if name in columns else name] = cell
    named = zip(header[:3], cells, strict=False)
    repeated = (cell.str.strip_chars("\ufeff ") == name for name, cell in named if name)
    checks = {
        "header": pl.all_horizontal(True, *repeated).fill_null(False),
        "ragged": spare.str.strip_chars().replace("", None),
    }
    columns.pop("", None)  # an unnamed column is a data frame's index
    return Source(rows, columns, checks, semicolons=separator == ";")


def _json(path: Path, names: Sequence[str]) -> Source:
    """Every value is read as text, so that types may vary and long ids keep their digits."""
    lines = pl.scan_lines(path, name="line", glob=False)
    line = pl.col("line")
    sample = lines.head(1000).collect()["line"].to_list()
    for last in {name.rsplit(".", 1)[-1] + '"' for name in names}:
        if not any(last in text for text in sample):  # a field that only rare events carry
            rare = lines.filter(line.str.contains("(?i)" + pl.escape_regex(last)))
            sample += rare.head(100).collect()["line"].to_list()
    try:
        records = [json.loads(text) for text in sample if text.strip()]
    except json.JSONDecodeError as error:
        raise BadValue(
            f"the line {error.doc[:60]!r} is not one JSON object. Export JSON Lines again."
        ) from None
    source = _nested(pl.scan_ndjson(path, schema=schema_of(records)), names)
    source.sparse = True
    return source


def _nested(rows: pl.LazyFrame, names: Sequence[str]) -> Source:
    schema = rows.collect_schema()
    # Polars reads some names as patterns, so the user's never reach an expression.
    safe = {name: f"c{number}" for number, name in enumerate(schema)}
    columns = dict(leaf for n, kind in schema.items() for leaf in leaves(n, pl.col(safe[n]), kind))
    rows = rows.rename(safe)
    for name in names:
        columns |= pick(name, columns, rows)
    return Source(rows, columns)
