"""CSV and JSON as people save them, made into the plain UTF-8 that Polars can scan."""

import csv
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, AnyStr
from unicodedata import normalize

import chardet
import duckdb
import polars as pl

from msdmt.data.game import TableSpec
from msdmt.data.reading.nested import json_source
from msdmt.data.reading.source import Source, fold
from msdmt.data.reading.values import BadValue

TITLE_LINES = 100
_BLOCK = 1 << 16
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]
_ENCODINGS = [*_UNICODE, "cp1250", "cp1251", "cp1252", "gb18030", "big5hkscs", "cp932", "cp949"]
# A few accented words fit several encodings. Two Western words tip that to the usual one, cp1252.
_WESTERN = b" de la "
# Python writes NaN, though JSON has none. A pattern that starts with plain text is found quickly.
_without_nan = partial(re.compile(r'NaN(?:(?<=[^\\]":NaN)|(?<=[^\\]": NaN))\b').sub, "null")
_OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_duckdb = partial(duckdb.connect, config={**_OFFLINE, "threads": 1})
_ONE_A_LINE = """COPY (SELECT translate(json, chr(10) || chr(13), '') FROM read_json_objects($1,
    format = 'auto')) TO $2 (FORMAT csv, header false, quote '', escape '')"""


def blocks(stream: IO[AnyStr]) -> Iterator[AnyStr]:
    while block := stream.read(_BLOCK):
        yield block + stream.readline(64 * _BLOCK)


def header_of(text: str, names: list[str]) -> tuple[int, dict[str, re.Match[str]]]:
    """The number of the first line that has the most of the named columns, and those cells."""
    name = "|".join(re.escape(fold(each)).replace(r"\ ", r"\s+") for each in names)
    cell = re.compile(rf'([,;\t|]|^)(?:"|[^\S\t])*({name})(?:"|[^\S\t])*(?=([,;\t|]|$))')
    found: dict[int, dict[str, re.Match[str]]] = {}
    for above, line in enumerate(text.split("\n", TITLE_LINES + 1)[: TITLE_LINES + 1]):
        if line.strip():
            found[above] = {m[2]: m for m in cell.finditer(normalize("NFC", line).casefold())}
            if len(found[above]) == len(set(names)):
                break
    return max(found.items(), key=lambda each: len(each[1]), default=(0, {}))


def text_source(path: Path, scratch: Path, table: TableSpec, peek: bool) -> Source | None:
    encoding = table.encoding or _encoding(path)
    opened = partial(path.open, encoding=encoding, errors="replace" if peek else "strict")
    with opened() as text:
        head = (start := next(blocks(text), "")).lstrip("\ufeff")
        plain = encoding == "utf-8" and head == start and text.newlines in (None, "\n", "\r\n")

    def copied(fix: Callable[[str], str]) -> Path:
        with opened() as text, (scratch / "text").open("wb") as out:
            out.writelines(fix(block.replace("\ufeff", "")).encode() for block in blocks(text))
        return scratch / "text"

    spread = re.match(r"\s*(\[\s*[\[\]{]|\{\s*\n)", head)  # a JSON array, or indented objects
    if not head.strip() or (spread and peek):
        return None
    if spread:
        _duckdb().execute(_ONE_A_LINE, [str(copied(_without_nan)), f"{scratch}/lines"])
        source = json_source(scratch / "lines", table)
    elif head.lstrip().startswith("{"):
        path = path if plain and not _holds(path, b"NaN") else copied(_without_nan)
        source = json_source(path, table)
    else:
        above, named = header_of(head, table.names)
        header = head.split("\n", above + 1)[above]
        # The sniffer is shown the named columns alone, as other names may hold any separator.
        mark = _separator("".join(f"{each[1]}x{each[3]}" for each in named.values()) or header)
        if not plain or f"{mark} " in header:  # Polars sees no quote after a space
            path = copied(lambda block: block.replace(f'{mark} "', f'{mark}"'))
        source = _csv(path, above + 1, header, mark, table, peek)
    if not table.encoding and encoding not in _UNICODE:
        source.notes.append(f"are read as {encoding} text (if wrongly, set `encoding`)")
    return source


def _encoding(path: Path) -> str:
    """chardet is shown the first words that are not ASCII, however far in: the rest misleads it."""
    with path.open("rb") as stream:
        found = islice((block for block in blocks(stream) if not block.isascii()), 64)
        lines = (line for block in found for line in block.splitlines(True) if not line.isascii())
        pieces = dict.fromkeys(re.split(rb"[\t-/:;]", b"".join(islice(lines, 1000))))
    sample = b" ".join(word for word in pieces if not word.isascii())
    sample = sample and sample + _WESTERN
    if name := chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]:
        return name
    raise BadValue("this is no CSV, JSON, Parquet, Avro or xlsx. If it is text, set `encoding`.")


@lru_cache
def _separator(header: str) -> str:
    with TemporaryDirectory(prefix="msdmt-") as scratch:
        (path := Path(scratch, "header")).write_text(header + "\n", "utf-8")
        found = _duckdb().execute("SELECT Delimiter FROM sniff_csv(?, comment = '')", [str(path)])
        return found.fetchall()[0][0]


def _holds(path: Path, sign: bytes) -> bool:
    with path.open("rb") as stream:
        return any(sign[:1] in block and sign in block for block in blocks(stream))


def _csv(path: Path, above: int, line: str, mark: str, table: TableSpec, peek: bool) -> Source:
    [written] = csv.reader([line[:100_000]], delimiter=mark, skipinitialspace=True)
    header = [cell.strip() for cell in written]
    stray = not peek and _holds(path, b'"') and _has_stray_quotes(path, above, header, mark, table)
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
    checks = {"header": again, "after the last": spare.str.strip_chars()}
    notes = ["are in a file with stray quotes, so each line is read as a row"] if stray else []
    return Source(rows, columns, checks, notes, semicolons=mark == ";")


def _has_stray_quotes(
    path: Path, above: int, header: list[str], mark: str, table: TableSpec
) -> bool:
    """A quote is stray if it ends in mid-cell, never ends, or joins lines that look like rows.

    Such a file is refused, unless each line is a whole row when quotes are taken as plain text.
    """
    lines = pl.scan_lines(path, name="line", row_index_name="at", glob=False).slice(above)
    line, odd, inside, m = pl.col("line"), pl.col("odd"), pl.col("inside"), pl.escape_regex(mark)
    closed = line.str.contains(rf'^(("([^"]|"")*"|[^"{m}]*)({m}|$))*$')
    if lines.select(closed.all()).collect().item():
        return False
    whole = line.str.contains(rf'^(("([^"]|""|\\")*"|[^"{m}][^{m}]*|)({m}|$))*$')
    spare = line.str.count_matches(mark, literal=True).cast(pl.Int64) + 1 - len(header)
    like_row, time = spare >= 0, table.roles.get("time", table.roles.get("day"))
    if time and fold(time) in (names := list(map(fold, header))):
        before = rf'^(("[^"]*"|[^{m}]*){m}){{{names.index(fold(time))}}}'
        dated = line.str.contains(rf"{before}(\d+[-/.]\d+[-/.]\d|\d{{8}})")
        like_row &= line.str.contains(rf"{before}([^{m}]*\d){{3}}")
        like_row |= dated & ~odd & line.str.contains(m)
    marked = lines.with_columns(odd=line.str.count_matches('"', literal=True) % 2 == 1)
    marked = marked.with_columns(inside=(odd.cum_sum() % 2 == 1) != odd)
    rows = marked.filter(inside | odd | ~whole).group_by(pl.when(~inside).then("at").forward_fill())
    stray = rows.agg(line.first(), bad=(like_row.sum() > 1) | (odd.sum() != 2)).filter("bad")
    if not len(first := stray.sort("at").head(1).collect()):
        return False
    if lines.select(((spare == 0) | (line == "")).all()).collect().item():
        return True
    at, text, _ = first.row(0)
    raise BadValue(f"line {at + 1:,} is cut short or has a stray quote: {text[:100]!r}. Fix it.")
