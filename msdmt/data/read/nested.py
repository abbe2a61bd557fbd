"""Dotted names for nested fields: `properties.time`, or a key in GA4's `event_params`."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from unicodedata import normalize

import polars as pl

_GA4_VALUES = ("string_value", "int_value", "float_value", "double_value")


@lru_cache(maxsize=10_000)
def fold(name: str) -> str:
    """A column's name without the letter case and spacing that exports vary."""
    return " ".join(normalize("NFC", name).casefold().split())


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


def leaves(name: str, column: pl.Expr, kind: Any) -> Iterator[tuple[str, pl.Expr]]:
    if not isinstance(kind, pl.Struct):
        yield name, column
        return
    safe = column.struct.rename_fields([f"f{number}" for number in range(len(kind.fields))])
    for number, inner in enumerate(kind.fields):
        yield from leaves(f"{name}.{inner.name}", safe.struct.field(f"f{number}"), inner.dtype)


def pick(name: str, columns: dict[str, pl.Expr], rows: pl.LazyFrame) -> dict[str, pl.Expr]:
    """`name` as a column, if it names a key in a list of keys and values."""
    for parent, column in columns.items():
        if not fold(name).startswith(fold(parent) + "."):
            continue
        kind = rows.select(column).collect_schema().dtypes()[0]
        item = kind.inner if isinstance(kind, pl.List) else None
        if isinstance(item, pl.Struct) and item.to_schema().keys() >= {"key", "value"}:
            keyed = pl.element().struct.field("key") == name[len(parent) + 1 :]
            value = column.list.filter(keyed).list.first().struct.field("value")
            forms = leaves(name, value, item.to_schema()["value"])
            return {name: pl.coalesce(form.cast(pl.String) for _, form in forms)}
    return {}
