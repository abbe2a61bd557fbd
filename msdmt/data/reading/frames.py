"""Describing a game in Python, with data frames in place of files."""

from collections.abc import Mapping
from glob import escape
from pathlib import Path
from typing import Any

import polars as pl

from msdmt.data.game import (
    Aliases,
    Events,
    Game,
    Payments,
    Portrait,
    Relation,
    TableSpec,
    load_game,
)
from msdmt.errors import InputError
from msdmt.settings import merge, parse

_KINDS: dict[str, type[TableSpec]] = {
    "events": Events,
    "payments": Payments,
    "portrait": Portrait,
    "aliases": Aliases,
}


def describe_game(game: Game | str | Path | None, keys: Mapping[str, Any], scratch: Path) -> Game:
    """`game` with `keys` laid over it. Frames are written to `scratch`, and read like any file."""
    if isinstance(game, str | Path):
        game = load_game(game)
    elif not isinstance(game, Game | None):
        raise InputError(
            "Give the path of a game.yaml, or name the table: read_logs(events=frame)."
        )
    if game and not keys:
        return game
    given = {key: value for key, value in keys.items() if key in Game.model_fields}
    for key in _KINDS.keys() & given:
        given[key] = _table(given[key], scratch / key)
    given["relations"] = {
        name: _table(table, scratch / f"relation-{number}")
        for number, (name, table) in enumerate(given.get("relations", {}).items())
    }
    values = merge(game.model_dump(exclude_none=True) if game else {}, given)
    tables = [(kind, values[key]) for key, kind in _KINDS.items() if values.get(key)]
    tables += [(Relation, table) for table in values["relations"].values()]
    for key in keys.keys() - Game.model_fields.keys():
        owners = [table for kind, table in tables if key in kind.model_fields]
        if not owners:
            values[key] = keys[key]  # to be refused with the other mistakes
        for table in owners if key in ("player", "time") else owners[:1]:
            if not table.get({"player": "source", "time": "fixed"}.get(key)):
                table.setdefault(key, keys[key])
    return parse(Game, values, "read_logs")


def _table(given: Any, stem: Path) -> dict[str, Any] | None:
    if given is None:
        return None
    table = dict(given) if isinstance(given, Mapping) else {"path": given}
    if isinstance(data := table.get("path"), Path):
        table["path"] = escape(str(data.absolute()))
    elif not isinstance(data, str | None):
        _write(data, path := stem.with_suffix(".parquet"))
        table["path"] = escape(str(path))
    return table


def _write(frame: Any, path: Path) -> None:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        frame.lazy().sink_parquet(path, compression="lz4")
    elif hasattr(frame, "reset_index"):
        import duckdb  # which reads pandas with no need of PyArrow

        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            named = frame.reset_index() if any(frame.index.names) else frame
            database.from_df(named).write_parquet(str(path))
    else:
        raise InputError(f"{path.stem}: give a Polars or pandas frame, not {type(frame).__name__}.")
