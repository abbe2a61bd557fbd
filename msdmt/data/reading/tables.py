"""One table of game.yaml, over all its files, as batches of typed and filtered rows."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from datetime import date
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from threading import Lock
from typing import SupportsInt

import polars as pl

from msdmt.data.game import Game, Payments, TableSpec
from msdmt.data.reading import values
from msdmt.data.reading.currency import check_currencies
from msdmt.data.reading.formats import blaming, find, sources
from msdmt.data.reading.source import Source, fold
from msdmt.data.reading.times import NO_EPOCH, Clock
from msdmt.data.reading.values import BadValue
from msdmt.errors import InputError

BATCH_CELLS = 2_000_000

_IDS = ("player", "source", "target", "group", "alias")
_RAGGED = "so a row has more cells than the header. Quote values that hold the separator."
_NUMBERS = ("amount", "quantity", "weight", "count")
_REQUIRED = (*_IDS, "time", "day", "amount", "quantity", "count")
_Columns = dict[str, pl.Expr]


class Reader:
    """Iterating yields frames whose columns are named by role, and counts what is left out."""

    def __init__(self, game: Game, key: str) -> None:
        self.key, self.rows = key, 0
        self.table: TableSpec = game.tables[key]
        self.roles, self.files = self.table.roles, find(self.table.path)
        if not self.files:
            raise InputError(f"{key}: no file matches {self.table.path}. Check `{key}.path`.")
        self.tally: Counter[str] = Counter()
        """How many rows something happened to, by the words that say what."""
        self.path, self.parts = self.files[0], list[str]()
        """The file being read, and the files, archive members or sheets opened so far."""
        self.decimal = values.DecimalMark(self.table.decimal)
        self._currencies, self._years, self._counting = set[str](), dict[str, int](), Lock()
        self._clocks = {
            role: Clock(game, self.table.time_format, partial(self._whole_column, name))
            for role, name in self.roles.items()
            if role in ("time", "day", "end", "left")
        }

    def count(self, what: str, rows: SupportsInt) -> None:
        with self._counting:  # shards are finished in threads
            self.tally[what] += int(rows)

    def check(self) -> None:
        deque(self._sources(peek=True), maxlen=0)

    def _sources(self, peek: bool = False) -> Iterator[tuple[Path, str, Source, _Columns]]:
        """Each file or member, with those of the named columns that it has."""
        for path in self.files:
            for part, source in sources(path, self.table, peek):
                for key, value in re.findall(r"([^/\\=]+)=([^/\\]*)(?=[/\\])", part):  # day=5/
                    if fold(key) in map(fold, self.table.names):
                        source.columns.setdefault(key, pl.repeat(value, pl.len()))
                with blaming(part):
                    found = self._locate(source, peek)
                yield path, part, source, found

    def _locate(self, source: Source, peek: bool) -> _Columns:
        # The first lines of JSON need not show a rare field, but `events` has few.
        sure = [self.roles["player"], self.roles["time"]] if peek and self.key == "events" else []
        found = {}
        for name in self.table.names:
            same = [each for each in source.columns if fold(each) == fold(name)]
            if f"{name} " in same or (len(same) > 1 and name not in same):
                raise BadValue(f"several columns are named {name!r}. Rename all but one.")
            if same:
                found[name] = source.columns[name if name in same else same[0]]
            elif (name in sure or not source.sparse) and name not in self.table.defaults:
                raise BadValue(self._no_column(name, list(source.columns)))
        return found

    def _no_column(self, name: str, found: list[str]) -> str:
        close, listed = get_close_matches(name, found, n=1), ", ".join(found[:40])[:600]
        hint = f"Did you mean {close[0]!r}?" if close else f"Name one of its columns: {listed}."
        return f"there is no column {name!r}, which `{self.key}` names. {hint}"

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for typed, _ in self.batches():
            yield typed
            if prefix := getattr(self.table, "prefix", None):
                yield typed.with_columns(alias=prefix + pl.col("alias").cast(pl.String))

    def batches(self, others: bool = False) -> Iterator[tuple[pl.DataFrame, dict[str, pl.Series]]]:
        """Typed rows and, if asked for, the same rows' other columns as the file has them."""
        table, fields = self.table, _Columns()
        absent = dict.fromkeys(table.names, pl.repeat(None, pl.len(), dtype=pl.String))
        used = set(map(fold, table.used))
        for self.path, part, source, found in self._sources():  # noqa: B020
            self.parts.append(part)
            self.decimal.semicolons, fields = source.semicolons, fields | source.columns | found
            rest = {n: c for n, c in source.columns.items() if others and fold(n) not in used}
            with blaming(part):
                for typed, raw in map(self._typed, self._raw(source, absent | found | rest)):
                    names = getattr(table, "columns", None) or rest
                    if len(typed):
                        yield typed, {name: raw[repr(name)] for name in names}
        if fields and (unseen := absent.keys() - fields - table.defaults.keys()):
            raise InputError(f"{self.path}: {self._no_column(min(unseen), list(fields))}")
        if not table.time_format and (early := [n for n in self._years if self._years[n] < 1973]):
            raise InputError(f"{self.path}: column {early[0]!r} has no time since 1973. {NO_EPOCH}")

    def _raw(self, source: Source, columns: _Columns) -> Iterator[pl.DataFrame]:
        """The file in batches of the rows that `where` and `exclude` select."""
        picks = {repr(name): column for name, column in columns.items()}
        selected = source.rows.select(**picks, **source.checks)
        for batch in selected.collect_batches(chunk_size=BATCH_CELLS // max(len(picks), 4)):
            batch = batch.with_columns(values.decoded(c) for c in batch if c.dtype == pl.Binary)
            self.rows += (rows := len(batch))
            for note in source.notes:
                self.count(note, rows)
            if source.checks:
                values.refuse(batch["after the last"], batch["after the last"] != "", _RAGGED)
                blank = pl.all_horizontal(pl.col(picks).fill_null("").is_in(["", " "]))
                batch = batch.remove(blank | pl.col("header"))
                self.count("are blank or repeat the header", rows - len(batch))
            for rules, wanted in ((self.table.where, True), (self.table.exclude, False)):
                for name, options in rules.items():
                    keep = values.is_one_of(batch[repr(name)], options) == wanted
                    why = "do not match `where`" if wanted else "match `exclude`"
                    self.count(f"{why} and are left out", (~keep).sum())
                    batch = batch.filter(keep)
            yield batch

    def _typed(self, raw: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The rows that have what they need: by role, and as they were."""
        columns = {role: raw[repr(name)] for role, name in self.roles.items()}
        if name := getattr(self.table, "total", None):
            total = values.present(raw[repr(name)])
            for role, given in (("amount", total), ("quantity", total.str.replace("(?s).+", "1"))):
                if role in columns:
                    columns[role] = values.present(columns[role]).zip_with(total.is_null(), given)
        decimal = self.decimal.of(column for role, column in columns.items() if role in _NUMBERS)
        for role in columns:
            columns[role] = self._read(role, columns[role], decimal)
            if role in _REQUIRED and columns[role].has_nulls():
                # Dropped at once, so that the rest of a totals row is never taken for data.
                has = columns[role].is_not_null()
                self.count(f"have no {role} and are left out", columns[role].null_count())
                raw, columns = raw.filter(has), {k: each.filter(has) for k, each in columns.items()}
        return pl.DataFrame(columns), raw

    def _read(self, role: str, column: pl.Series, decimal: str) -> pl.Series:
        name = self.roles[role]
        if default := self.table.defaults.get(name):
            column = values.present(column)
            self.count(f"have no {role} and take {default!r}", column.null_count())
            column = column.fill_null(default)
        if clock := self._clocks.get(role):
            read = clock.days(column) if role == "day" else clock.instants(column)
            if isinstance(latest := read.max(), date):
                self._years[name] = max(self._years.get(name, 0), latest.year)
            return read
        if isinstance(self.table, Payments) and name == (self.table.currency or self.table.amount):
            check_currencies(self.table, column, self._currencies)
        if role in _NUMBERS:
            return values.strict_numbers(column, decimal)
        if role in ("id", "session"):
            return values.keys(column)
        return values.coded(column, values.ids if role in _IDS else values.text)

    def _whole_column(self, name: str) -> Iterator[pl.LazyFrame]:
        for _, _, source, found in self._sources():
            yield source.rows.select(found.get(name, pl.lit(None)).alias(repr(name)))
