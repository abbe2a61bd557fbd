"""One table of game.yaml, over all its files, as batches of typed and filtered rows."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import partial
from threading import Lock
from typing import SupportsInt

import polars as pl

from msdmt.data.game import Game, Table
from msdmt.data.read import values
from msdmt.data.read.formats import find, open_source
from msdmt.data.read.source import Source, all_of, fold
from msdmt.data.read.times import Clock
from msdmt.data.read.values import BadValue
from msdmt.errors import InputError

BATCH_CELLS = 2_000_000

_IDS = ("player", "source", "target", "group", "alias")
_NUMBERS = ("amount", "quantity", "weight", "count")
_REQUIRED = (*_IDS, "time", "day", "amount", "quantity", "count")
_ROLES = (*_REQUIRED, "weight", "end", "left", "event", "session", "character", "currency", "id")


class Reader:
    """Iterating yields frames whose columns are named by role, and counts what is left out."""

    def __init__(self, game: Game, key: str) -> None:
        self.key = key
        self.table: Table = game.tables[key]
        self.files = find(self.table.path)
        if not self.files:
            raise InputError(f"{key}: no file matches {self.table.path}. Check `{key}.path`.")
        self.roles = {r: name for r in _ROLES if (name := getattr(self.table, r, None))}
        for number, name in enumerate(getattr(self.table, "modifiers", ())):
            self.roles[f"modifier{number}"] = name
        self._features = getattr(self.table, "columns", None) or []
        self._used = [*self.roles.values(), *self.table.where, *self.table.exclude]
        self.names = [*self._used, *self._features, *getattr(self.table, "categories", ())]
        self.rows = 0
        self.tally: Counter[str] = Counter()
        """How many rows something happened to, by the words that say what."""
        self.path, self.semicolons = self.files[0], False
        """The file being read, and whether it is CSV as regions with decimal commas save it."""
        self.parts: list[str] = []
        """The names of the files opened so far. The last is the one being read."""
        self._signs: set[str] = set()
        self._counting = Lock()
        self._clocks = {
            role: Clock(game, self.table.time_format, partial(self._whole_column, name))
            for role, name in self.roles.items()
            if role in ("time", "day", "end", "left")
        }

    def count(self, what: str, rows: SupportsInt) -> None:
        with self._counting:  # shards are finished in threads
            self.tally[what] += int(rows)

    def check(self) -> None:
        for path in self.files:
            with open_source(path, self.names, self.table.encoding, peek=True) as source:
                if source:
                    found = {name: self.locate(source, name) for name in self.names}
                    # The first lines of JSON need not show a rare field, but `events` has few.
                    for name in (self.roles.get(role) for role in ("player", "time")):
                        if self.key == "events" and name and found[name] is None:
                            raise BadValue(self._no_column(name, list(source.columns)))

    def locate(self, source: Source, name: str) -> pl.Expr | None:
        """The named column. It is None only where a JSON file has no such field."""
        columns = source.columns
        same = [each for each in columns if fold(each) == fold(name)]
        if f"{name} " in same or (len(same) > 1 and name not in same):
            raise BadValue(f"several columns are named {name!r}. Rename all but one.")
        if same:
            return columns[name if name in same else same[0]]
        if source.sparse:
            return None
        raise BadValue(self._no_column(name, list(columns)))

    def _no_column(self, name: str, found: Sequence[str]) -> str:
        close = get_close_matches(name, found, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else "Name one of its columns:"
        listed = "" if close else f" {', '.join(found[:40])[:600]}."
        return f"there is no column {name!r}, which `{self.key}` names. {hint}{listed}"

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return (typed for typed, _ in self.batches())

    def batches(self, others: bool = False) -> Iterator[tuple[pl.DataFrame, dict[str, pl.Series]]]:
        """Typed rows and, if asked for, the same rows' other columns as the file has them."""
        unseen, fields = set(self.names), dict[str, pl.Expr]()
        for path in self.files:
            with open_source(path, self.names, self.table.encoding) as source:
                if source is None:
                    continue
                self.parts.append(str(path))
                found = {name: self.locate(source, name) for name in self.names}
                unseen -= {name for name, column in found.items() if column is not None}
                fields |= source.columns
                used = set(map(fold, self._used))
                rest = {n: c for n, c in source.columns.items() if others and fold(n) not in used}
                for raw in self._raw(source, found | rest):
                    if source.guess:
                        how = f"are read as {source.guess} text (if wrongly, set `encoding`)"
                        self.count(how, len(raw[self.names[0]]))
                    self.path, self.semicolons = path, source.semicolons
                    typed, kept = self._typed(raw, source.semicolons)
                    if len(typed):
                        untyped = {name: raw[name] for name in self._features or rest}
                        if not kept.all():
                            untyped = {name: each.filter(kept) for name, each in untyped.items()}
                        yield typed, untyped
        if fields and unseen:
            raise InputError(f"{path}: {self._no_column(min(unseen), list(fields))}")

    def _raw(
        self, source: Source, columns: Mapping[str, pl.Expr | None]
    ) -> Iterator[dict[str, pl.Series]]:
        """The file in batches of the rows that `where` and `exclude` select."""
        empty = pl.repeat(None, pl.len(), dtype=pl.String)
        picks = [(empty if c is None else c).alias(str(n)) for n, c in enumerate(columns.values())]
        for batch in _in_batches(source.rows.select(*picks, **source.checks), len(picks)):
            self.rows += (rows := len(batch))
            if source.checks:
                if len(spare := batch["ragged"].drop_nulls()):
                    raise BadValue(
                        f"a row has more cells than the header, such as {spare[0][:60]!r}. "
                        "Put quotes around values that hold the separator."
                    )
                cells = map(pl.nth, range(len(picks)))
                blank = all_of(cell.str.strip_chars().fill_null("") == "" for cell in cells)
                batch = batch.filter(~blank & ~pl.col("header"))
                self.count("are blank or repeat the header", rows - len(batch))
            position = {name: number for number, name in enumerate(columns)}
            for rules, wanted in ((self.table.where, True), (self.table.exclude, False)):
                for name, options in rules.items():
                    hit = _is_one_of(batch.to_series(position[name]), options)
                    why = "do not match `where`" if wanted else "match `exclude`"
                    self.count(f"{why} and are left out", int((hit != wanted).sum()))
                    batch = batch.filter(hit == wanted)
            yield {
                name: batch.to_series(number).alias(repr(name)) for name, number in position.items()
            }

    def _typed(self, raw: dict[str, pl.Series], semicolons: bool) -> tuple[pl.DataFrame, pl.Series]:
        columns = {role: raw[name] for role, name in self.roles.items()}
        amounts = [column for role, column in columns.items() if role in _NUMBERS]
        decimal = self.table.decimal or values.decimal_mark(amounts, semicolons)
        kept = pl.repeat(True, len(next(iter(columns.values()))), eager=True)
        for role in columns:
            columns[role] = self._read(role, columns[role], decimal)
            if role in _REQUIRED and columns[role].has_nulls():
                # Dropped at once, so that the rest of a totals row is never taken for data.
                has = columns[role].is_not_null()
                self.count(f"have no {role} and are left out", columns[role].null_count())
                kept = kept.scatter(kept.arg_true().filter(~has), False)
                columns = {key: column.filter(has) for key, column in columns.items()}
        return pl.DataFrame(columns), kept

    def _read(self, role: str, column: pl.Series, decimal: str) -> pl.Series:
        if role == "day":
            return self._clocks[role].days(column)
        if role in self._clocks:
            return self._clocks[role].instants(column)
        if role == "amount" and "currency" not in self.roles:
            self._signs |= values.currency_signs(column)
            if len(self._signs) > 1:
                raise BadValue(
                    f"column {column.name} mixes {' and '.join(sorted(self._signs))}. Name a "
                    "column as `payments.currency`, and give `payments.rates`."
                )
        if role in _NUMBERS:
            return values.strict_numbers(column, decimal)
        if role in ("id", "session"):
            return values.keys(column)
        return values.coded(column, values.ids if role in _IDS else values.text)

    def _whole_column(self, name: str) -> Iterator[pl.Series]:
        for path in self.files:
            with open_source(path, self.names, self.table.encoding) as source:
                if source and (column := self.locate(source, name)) is not None:
                    for batch in _in_batches(source.rows.select(column), 1):
                        yield batch.to_series().alias(repr(name))


def _in_batches(rows: pl.LazyFrame, width: int) -> Iterator[pl.DataFrame]:
    return iter(rows.collect_batches(chunk_size=BATCH_CELLS // max(width, 4)))


def _is_one_of(column: pl.Series, options: list[str]) -> pl.Series:
    def comparable(each: pl.Series) -> pl.Series:
        clean = values.text(each).fill_null("")
        return clean.replace(["True", "TRUE", "False", "FALSE"], ["true"] * 2 + ["false"] * 2)

    distinct = column.unique()
    hits = distinct.filter(comparable(distinct).is_in(comparable(pl.Series(options)).implode()))
    return column.is_in(hits.implode(), nulls_equal=True)
