"""Dotted names for nested fields: `properties.time`, or a key in GA4's `event_params`."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from msdmt.data.read.source import Source, fold

_GA4_VALUES = ("string_value", "int_value", "float_value", "double_value")


def nested_source(rows: pl.LazyFrame, names: Sequence[str]) -> Source:
    schema = rows.collect_schema()
    # Polars reads some names as patterns, so the user's never reach an expression.
    safe = {name: f"c{number}" for number, name in enumerate(schema)}
    columns = dict(leaf for n, kind in schema.items() for leaf in _leaves(n, pl.col(safe[n]), kind))
    rows = rows.rename(safe)
    for name in names:
        columns |= _pick(name, columns, rows)
    return Source(rows, columns)


def schema_of(records: list[Any]) -> dict[str, Any]:
    """The nesting that these JSON objects show, with text at every leaf."""
    values: dict[str, list[Any]] = {}
    for record in records:
        for key, value in record.items() if isinstance(record, dict) else ():
            if value is not None:
                values.setdefault(key, []).append(value)
            elif key not in values:
                values[key] = []
    return {key: _type_of(found) for key, found in values.items()}


def _type_of(values: list[Any]) -> Any:
    if any(values) and all(isinstance(value, dict) for value in values):
        return pl.Struct(schema_of(values))
    items = [item for value in values if isinstance(value, list) for item in value]
    if items and all(isinstance(item, dict) and item.keys() >= {"key", "value"} for item in items):
        typed = any(isinstance(item["value"], dict) for item in items)
        value = pl.Struct(dict.fromkeys(_GA4_VALUES, pl.String)) if typed else pl.String
        return pl.List(pl.Struct({"key": pl.String, "value": value}))
    return pl.String


def _leaves(name: str, column: pl.Expr, kind: Any) -> Iterator[tuple[str, pl.Expr]]:
    if not isinstance(kind, pl.Struct):
        yield name, column
        return
    safe = column.struct.rename_fields([f"f{number}" for number in range(len(kind.fields))])
    for number, inner in enumerate(kind.fields):
        yield from _leaves(f"{name}.{inner.name}", safe.struct.field(f"f{number}"), inner.dtype)


def _pick(name: str, columns: dict[str, pl.Expr], rows: pl.LazyFrame) -> dict[str, pl.Expr]:
    """`name` as a column, if it names a key in a list of keys and values."""
    for parent, column in columns.items():
        if not fold(name).startswith(fold(parent) + "."):
            continue
        kind = rows.select(column).collect_schema().dtypes()[0]
        item = kind.inner if isinstance(kind, pl.List) else None
        if isinstance(item, pl.Struct) and item.to_schema().keys() >= {"key", "value"}:
            keyed = pl.element().struct.field("key") == name[len(parent) + 1 :]
            value = column.list.filter(keyed).list.first().struct.field("value")
            forms = _leaves(name, value, item.to_schema()["value"])
            return {name: pl.coalesce(form.cast(pl.String) for _, form in forms)}
    return {}
