"""CSV and JSON Lines as people save them, copied as the plain UTF-8 that Polars can scan."""

import codecs
import csv
import io
import json
import re
import shutil
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO

import polars as pl
from charset_normalizer import from_bytes

from msdmt.data.read.nested import nested_source, schema_of
from msdmt.data.read.source import Source, all_of, fold
from msdmt.data.read.values import BadValue

TITLE_LINES = 100
# Python writes NaN, though JSON has none. A pattern that starts with plain text is found quickly.
_NAN = re.compile(r'NaN(?:(?<=[^\\]":NaN)|(?<=[^\\]": NaN))\b')
_BLOCK = 1 << 20
_ENCODINGS = ["utf_16", "cp1252", "gb18030", "cp932", "cp949"]


def text_source(
    stream: IO[bytes], copy: Path, names: Sequence[str], encoding: str | None, peek: bool
) -> Source | None:
    """Only bytes that cannot be UTF-8 are guessed at: a guess can take UTF-8 for Japanese."""
    try:
        return _decoded(stream, copy, names, encoding or "utf-8", peek)
    except UnicodeDecodeError:
        if encoding:
            raise
    guess = _encoding(stream)
    source = _decoded(stream, copy, names, guess, peek)
    if source and not guess.startswith("utf"):
        source.guess = guess
    return source


def _encoding(stream: IO[bytes]) -> str:
    """Going by the first block that is not UTF-8."""
    stream.seek(0)
    utf8 = codecs.getincrementaldecoder("utf-8")()
    try:
        while block := stream.read(_BLOCK):
            utf8.decode(block)
    except UnicodeDecodeError:
        # To the line's end, so as not to split a character. UTF-16 is whole at any even length.
        block += b"" if b"\0" in block else stream.readline(_BLOCK)
        if best := from_bytes(block, threshold=1, cp_isolation=_ENCODINGS).best():
            return best.encoding
        raise BadValue(
            "this is no CSV, JSON Lines or Parquet. If it is text, set `encoding`."
        ) from None
    return "utf-8"


def _decoded(
    stream: IO[bytes], copy: Path, names: Sequence[str], encoding: str, peek: bool
) -> Source | None:
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding)
    try:
        return _copied(text, copy, names, peek)
    finally:
        text.detach()  # or it would close the stream


def _copied(text: IO[str], copy: Path, names: Sequence[str], peek: bool) -> Source | None:
    lines = (line.lstrip("\ufeff") for line in text)
    head = list(islice((line for line in lines if line.strip()), 1))
    if not head:
        return None
    if "".join(head[0].split())[:2] in ("[", "[{"):
        raise BadValue("this is a JSON array. Export JSON Lines: one object on each line.")
    head += islice(lines, TITLE_LINES)
    rest = io.StringIO() if peek else text
    if head[0].lstrip().startswith("{"):
        blocks = iter(lambda: rest.read(_BLOCK) + rest.readline(), "")
        with copy.open("w", encoding="utf-8") as out:
            out.writelines(_NAN.sub("null", block) for block in chain(head, blocks))
        return _json(copy, names)
    start, separator = _header(head, names)
    with copy.open("w", encoding="utf-8") as out:
        if f"{separator} " in head[start]:  # Polars sees no quote after a space
            rows = csv.reader(
                chain(head[start + 1 :], rest), delimiter=separator, skipinitialspace=True
            )
            csv.writer(out, delimiter=separator, lineterminator="\n").writerows(rows)
        else:
            out.writelines(head[start + 1 :])
            shutil.copyfileobj(rest, out, _BLOCK)
    return _csv(copy, _cells(head[start], separator), separator)


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _header(lines: list[str], names: Sequence[str]) -> tuple[int, str]:
    """The first line, and the separator, that show the most of the named columns."""
    wanted, fits = set(map(fold, names)), []
    for number, line in enumerate(lines):
        for separator in ",;\t|":
            cells = _cells(line[:100_000], separator)
            fits.append((len(wanted & set(map(fold, cells))), -number, len(cells), separator))
        if any(fit[0] == len(wanted) for fit in fits[-4:]):
            break
    _, above, _, separator = max(fits, key=lambda fit: fit[:3])
    return -above, separator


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
        "header": all_of(repeated),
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
    source = nested_source(pl.scan_ndjson(path, schema=schema_of(records)), names)
    source.sparse = True
    return source
