"""CSV and JSON as people save them, made into the plain UTF-8 that Polars can scan."""

import csv
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, AnyStr

import chardet
import duckdb
import polars as pl

from msdmt.data.game import Table
from msdmt.data.read.nested import json_source
from msdmt.data.read.source import Request, Source, fold
from msdmt.data.read.values import BadValue

TITLE_LINES = 100
_BLOCK = 1 << 18
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]
_ENCODINGS = [*_UNICODE, "cp1250", "cp1251", "cp1252", "gb18030", "big5hkscs", "cp932", "cp949"]
# Python writes NaN, though JSON has none. A pattern that starts with plain text is found quickly.
_without_nan = partial(re.compile(r'NaN(?:(?<=[^\\]":NaN)|(?<=[^\\]": NaN))\b').sub, "null")
_ONE_A_LINE = """COPY (SELECT translate(json, chr(10) || chr(13), '') FROM read_json_objects($1,
    format = 'auto')) TO $2 (FORMAT csv, header false, quote '', escape '')"""


def blocks(stream: IO[AnyStr]) -> Iterator[AnyStr]:
    while block := stream.read(_BLOCK):
        yield block + stream.readline(16 * _BLOCK)


def words(*lines: str) -> set[str]:
    """What could be column names, whichever separator the lines use."""
    return {fold(word) for line in lines for word in re.split(r'[,;\t|"\n]', line)} - {""}


def text_source(path: Path, scratch: Path, request: Request) -> Source | None:
    table, errors = request.table, "replace" if request.peek else "strict"
    encoding = table.encoding or _encoding(path)
    with path.open(encoding=encoding, errors=errors) as text:
        head = (start := text.read(_BLOCK)).lstrip("\ufeff")
        plain = encoding == "utf-8" and head == start and text.newlines in (None, "\n", "\r\n")

    def copied(fix: Callable[[str], str]) -> Path:
        with path.open(encoding=encoding, errors=errors) as text, (scratch / "t").open("wb") as out:
            out.writelines(fix(block.replace("\ufeff", "")).encode() for block in blocks(text))
        return scratch / "t"

    spread = re.match(r"\s*(\[\s*[\[\]{]|\{\s*\n)", head)  # a JSON array, or indented objects
    if not head.strip() or (spread and request.peek):
        return None
    if spread:
        _query(_ONE_A_LINE, str(copied(_without_nan)), f"{scratch}/lines")
        source = json_source(scratch / "lines", request)
    elif head.lstrip().startswith("{"):
        path = path if plain and not _holds(path, b"NaN") else copied(_without_nan)
        source = json_source(path, request)
    else:
        top, wanted = head.split("\n")[: TITLE_LINES + 1], words(*table.names)
        header = max(filter(str.strip, top), key=lambda line: len(wanted & words(line)), default="")
        mark, above = _separator(header), top.index(header) + 1
        if not plain or f"{mark} " in header:  # Polars sees no quote after a space
            path = copied(lambda block: block.replace(f'{mark} "', f'{mark}"'))
        cells = next(csv.reader([header[:100_000]], delimiter=mark, skipinitialspace=True), [])
        source = _csv(path, above, [cell.strip() for cell in cells], mark, request)
    if not table.encoding and encoding not in _UNICODE:
        source.notes.append(f"are read as {encoding} text (if wrongly, set `encoding`)")
    return source


def _encoding(path: Path) -> str:
    """chardet is shown the first words that are not ASCII, however far in: the rest misleads it."""
    with path.open("rb") as stream:
        found = islice((block for block in blocks(stream) if not block.isascii()), 16)
        lines = (line for block in found for line in block.splitlines(True) if not line.isascii())
        pieces = dict.fromkeys(re.split(rb"[\t-/:;]", b"".join(islice(lines, 1000))))
    sample = b" ".join(word for word in pieces if not word.isascii())
    if name := chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]:
        return name
    raise BadValue("this is no CSV, JSON, Parquet, Avro or xlsx. If it is text, set `encoding`.")


@lru_cache
def _separator(header: str) -> str:
    with TemporaryDirectory(prefix="msdmt-") as scratch:
        (path := Path(scratch, "header")).write_text(header + "\n", "utf-8")
        return _query("SELECT Delimiter FROM sniff_csv(?, comment = '')", str(path))[0][0]


def _query(sql: str, *values: str) -> list[Any]:
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with duckdb.connect(config={**offline, "threads": 1}) as database:
        return database.execute(sql, values).fetchall()


def _holds(path: Path, sign: bytes) -> bool:
    with path.open("rb") as stream:
        return any(sign[:1] in block and sign in block for block in blocks(stream))


def _csv(path: Path, above: int, header: list[str], mark: str, request: Request) -> Source:
    lines = pl.scan_lines(path, name="line", row_index_name="at", glob=False).slice(above)
    quotes = not request.peek and _holds(path, b'"')
    stray = quotes and _has_stray_quotes(lines, header, mark, request.table)
    while header and not header[-1]:
        header.pop()
    # One spare column shows rows that have more cells than the header.
    schema = {f"c{number}": pl.String for number in range(len(header) + 1)}
    rows = pl.scan_csv(
        path,
        has_header=False,
        skip_lines=above,
        separator=mark,
        quote_char=None if stray else '"',
        schema=schema,
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
        raise_if_empty=False,
        glob=False,
    )
    *cells, spare = (c.str.replace('^"(.*)"$', "$1") if stray else c for c in map(pl.col, schema))
    columns: dict[str, pl.Expr] = {}
    for name, cell in zip(header, cells, strict=True):
        columns[name + " " if name in columns else name] = cell
    columns.pop("", None)  # an unnamed column is a data frame's index
    same = [cell.str.strip_chars("\ufeff ") == name for name, cell in islice(columns.items(), 3)]
    again = pl.when(*same[:1], True).then(pl.all_horizontal(True, *same))  # mostly spares the rest
    checks = {"header": again, "ragged": spare.str.strip_chars()}
    notes = ["are in a file with stray quotes, so each line is read as a row"] if stray else []
    return Source(rows, columns, checks, notes, semicolons=mark == ";")


def _has_stray_quotes(lines: pl.LazyFrame, header: list[str], mark: str, table: Table) -> bool:
    """A quote is stray if it ends in mid-cell, never ends, or joins lines that look like rows.

    Such a file is refused, unless each line is a whole row when quotes are taken as plain text.
    """
    line, odd, inside, m = pl.col("line"), pl.col("odd"), pl.col("inside"), pl.escape_regex(mark)
    spare = line.str.count_matches(mark, literal=True).cast(pl.Int64) + 1 - len(header)
    like_row, time = spare >= 0, table.roles.get("time", table.roles.get("day"))
    if time and fold(time) in (names := list(map(fold, header))):
        before = rf'^(("[^"]*"|[^{m}]*){m}){{{names.index(fold(time))}}}'
        like_row &= line.str.contains(rf"{before}([^{m}]*\d){{3}}")
        like_row |= (
            ~odd
            & line.str.contains(rf"{before}(\d+[-/.]\d+[-/.]\d|\d{{8}})")
            & (spare > 1 - len(header))
        )
    cell = rf'("([^"]|""|\\")*"|[^"{m}][^{m}]*|)'
    closed = line.str.contains(rf'^(("([^"]|"")*"|[^"{m}]*)({m}|$))*$')
    if lines.filter(line.str.contains('"')).select(closed.all()).collect().item():
        return False
    marked = lines.with_columns(odd=line.str.count_matches('"', literal=True) % 2 == 1)
    marked = marked.with_columns(inside=(odd.cum_sum() % 2 == 1) != odd)
    marked = marked.filter(inside | odd | ~line.str.contains(f"^({cell}{m})*{cell}$"))
    rows = marked.group_by(pl.when(~inside).then("at").forward_fill())
    stray = rows.agg(line.first(), bad=(like_row.sum() > 1) | (odd.sum() != 2)).filter("bad")
    if not len(first := stray.sort("at").head(1).collect()):
        return False
    if lines.select(((spare == 0) | (line == "")).all()).collect().item():
        return True
    at, text, _ = first.row(0)
    raise BadValue(f"line {at + 1:,} is cut short or has a stray quote: {text[:100]!r}. Fix it.")
