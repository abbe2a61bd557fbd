"""Dotted names for nested fields: `properties.time`, or a key in GA4's `event_params`."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from msdmt.data.game import Payments, Portrait, TableSpec
from msdmt.data.reading.source import Source, fold

_GA4_VALUES = ("string_value", "int_value", "float_value", "double_value")
_SAMPLE, _DEEPEST, _WIDEST = 1000, 16, 200

# Without this, Polars cannot open a Parquet file that has any column in a zone like +05:30.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


def nested_source(rows: pl.LazyFrame, names: list[str], sparse: bool = False) -> Source:
    schema = rows.collect_schema()
    # Polars reads some names as patterns, so the user's never reach an expression.
    rows = rows.rename({name: f"c{number}" for number, name in enumerate(schema)})
    fields = (_leaves(name, pl.col(f"c{n}"), schema[name], names) for n, name in enumerate(schema))
    return Source(rows, dict(leaf for field in fields for leaf in field), sparse=sparse)


def json_source(path: Path, table: TableSpec) -> Source:
    """Every value is read as text, so that types may vary and long ids keep their digits.

    The first lines show how the named paths are spelled and nested. For a path that they lack,
    the whole file gives one line for each way in which that path's keys occur.
    """
    lines, line = pl.scan_lines(path, name="line", glob=False), pl.col("line")
    names, samples = table.names, [lines.head(_SAMPLE)]

    def source_of(*samples: pl.LazyFrame) -> Source:
        records = map(json.loads, filter(str.strip, pl.concat(samples).collect()["line"]))
        schema = _fields(list(records), "", set(map(fold, names))) or {"": pl.String}
        # With `ignore_errors`, a value in an object's place has no fields. Bad lines still fail.
        return nested_source(pl.scan_ndjson(path, schema=schema, ignore_errors=True), names, True)

    if isinstance(table, Portrait) and table.columns is None:  # each field is a feature
        samples.append(lines.unique(line.str.extract_all(r'"[^"]*"\s*:'), maintain_order=True))
    for options in table.where.values() if isinstance(table, Payments) else ():  # for a currency
        samples.append(lines.filter(line.str.contains(rf':\s*"?{_any(options)}')).head(_SAMPLE))
    source = source_of(*samples)
    rare = [name.split(".") for name in names if fold(name) not in map(fold, source.columns)]
    shape = line.str.extract_all(rf'[{{}}]|[".]{_any(key for keys in rare for key in keys)}\b"?')
    hits = lines.filter(line.str.contains(rf'[".]{_any(keys[-1] for keys in rare)}"'))
    return source_of(*samples, hits.unique(shape, maintain_order=True)) if rare else source


def _any(texts: Iterable[str]) -> str:
    spellings = {each for text in texts for each in (text, json.dumps(text)[1:-1])}
    return f"(?i:{'|'.join(map(pl.escape_regex, sorted(spellings)))})"


def _fields(values: list[Any], parent: str, named: set[str]) -> dict[str, Any]:
    """The nesting that the objects among these values show, with text at every leaf."""
    objects = [value for value in values if isinstance(value, dict)]
    keys = Counter(key for each in objects for key in each)
    # An object whose keys are ids would give fields without end.
    common = dict(keys.most_common(_WIDEST if parent else None))
    kept = (k for k in keys if k in common or any(n.startswith(fold(parent + k)) for n in named))
    return {k: _type_of([o[k] for o in objects if k in o], parent + k, named) for k in kept}


def _type_of(values: list[Any], path: str, named: set[str]) -> Any:
    if fold(path) in named and not all(isinstance(value, dict | list) for value in values):
        return pl.String
    if path.count(".") < _DEEPEST and (fields := _fields(values, f"{path}.", named)):
        return pl.Struct(fields)
    items = [item for value in values if isinstance(value, list) for item in value]
    if items and all(isinstance(item, dict) and item.keys() >= {"key", "value"} for item in items):
        typed = any(isinstance(item["value"], dict) for item in items)
        value = pl.Struct(dict.fromkeys(_GA4_VALUES, pl.String)) if typed else pl.String
        return pl.List(pl.Struct({"key": pl.String, "value": value}))
    return pl.String


def _leaves(name: str, column: pl.Expr, kind: Any, names: list[str]) -> Iterator[tuple[str, Any]]:
    """Each field of a column, and those of `names` that are keys in a list of keys and values."""
    if isinstance(kind, pl.Struct):
        safe = column.struct.rename_fields([f"f{number}" for number in range(len(kind.fields))])
        for n, inner in enumerate(kind.fields):
            yield from _leaves(f"{name}.{inner.name}", safe.struct[f"f{n}"], inner.dtype, names)
        return
    offset = isinstance(kind, pl.Datetime) and ":" in (kind.time_zone or "")
    yield name, column.dt.convert_time_zone("UTC") if offset else column
    item = dict(kind.inner) if isinstance(kind, pl.List) and kind.inner == pl.Struct else {}  # type: ignore[call-overload]
    for each in names if item.keys() >= {"key", "value"} else ():
        if fold(each).startswith(fold(name) + "."):
            keyed = column.list.filter(pl.element().struct["key"] == each[len(name) + 1 :])
            forms = _leaves(each, keyed.list.first().struct["value"], item["value"], [])
            yield each, pl.coalesce(form.cast(pl.String) for _, form in forms)
