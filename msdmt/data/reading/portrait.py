"""The user's daily table, as numbers. No feature depends on another day's rows."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from zlib import crc32

import numpy as np
import polars as pl

from msdmt.data.daily import EVENT_FEATURES, PAYMENT_FEATURES
from msdmt.data.game import Portrait
from msdmt.data.reading import values
from msdmt.data.reading.players import AliasMap, KnownPlayers
from msdmt.data.reading.repeats import REPEATS, without_resent
from msdmt.data.reading.runs import Runs
from msdmt.data.reading.source import fold
from msdmt.data.reading.tables import Reader
from msdmt.errors import InputError

MAX_FEATURES = 2000
_TAKEN = {"player", "day", *EVENT_FEATURES, *PAYMENT_FEATURES}


@dataclass
class PortraitReader:
    table: Portrait
    reader: Reader
    notes: list[str] = field(default_factory=list)
    features: dict[str, str] = field(default_factory=dict)
    """The name of each feature, by its column in the runs."""
    _slots: dict[str, str] = field(default_factory=dict)
    _numbers: Counter[str] = field(default_factory=Counter)
    _words: Counter[str] = field(default_factory=Counter)
    _examples: dict[str, str] = field(default_factory=dict)

    def read(self, runs: Runs, aliases: AliasMap, known: KnownPlayers) -> None:
        """The features are the columns of the earliest day's files: later ones cannot add any."""
        earliest, names = date.max, dict[str, str]()
        for rows, raw in self.reader.batches(others=self.table.columns is None):
            try:
                decimal = self.reader.decimal.of(raw.values())
                made = {
                    name: feature
                    for title, column in raw.items()
                    for name, feature in self._features(title, column, rows, decimal).items()
                }
            except values.BadValue as error:
                raise InputError(f"{self.reader.path}: {error}") from None
            slots = {self._slots.setdefault(fold(n), f"f{len(self._slots)}"): n for n in made}
            if len(self._slots) > MAX_FEATURES:
                raise InputError(
                    f"{self.reader.path} gives over {MAX_FEATURES:,} features. "
                    "List those to use in `portrait.columns`."
                )
            rows = known.respell(self.reader, aliases.merge(self.reader, rows))
            features = pl.DataFrame({slot: made[name] for slot, name in slots.items()})
            runs.add(rows.hstack(self._finite(features, slots)))
            names = slots | names
            day = rows.select(pl.min("day")).item() if self.table.day else date.min
            if day <= earliest:
                self.features, earliest = (self.features if day == earliest else {}) | slots, day
        if late := [name for slot, name in names.items() if slot not in self.features]:
            self.notes.append(
                f"portrait: left out for being absent from the earliest files: {', '.join(late)}. "
                "To use them, add them to those files."
            )
        self.features = {s: f"portrait.{n}" if n in _TAKEN else n for s, n in self.features.items()}
        self._judge_text()

    def _features(
        self, name: str, column: pl.Series, rows: pl.DataFrame, decimal: str
    ) -> dict[str, pl.Series]:
        kind = column.dtype
        if kind.is_nested():
            return {}
        for declared, options in self.table.categories.items():
            if fold(declared) == fold(name):
                text = values.text(column).str.to_lowercase()
                return {f"{name}={o}": (text == o.lower()).cast(pl.Float32) for o in options}
        if kind.is_numeric():
            return {name: column}
        if kind in (pl.Time, pl.Duration):
            return {name: column.to_physical()}
        text = column.cast(pl.String) if kind.is_temporal() else column
        return {name: self._from_text(text, rows, decimal)}

    def _finite(self, features: pl.DataFrame, names: dict[str, str]) -> pl.DataFrame:
        features = features.cast(pl.Float32)
        found = features.to_numpy()
        if np.count_nonzero(~np.isfinite(found)) == features.null_count().to_numpy().sum():
            return features
        for name, count in zip(names.values(), np.isinf(found).sum(axis=0), strict=True):
            self.reader.count(f"have an infinite {name!r}, read as unknown", count)
        return features.select(pl.when(pl.all().is_finite()).then(pl.all()))

    def _from_text(self, column: pl.Series, rows: pl.DataFrame, decimal: str) -> pl.Series:
        """Numbers; true and false; dates as days ago; and other text as a code of its own."""
        read = values.numbers(column, decimal)
        if read.null_count() > column.null_count():
            text = values.present(column).str.to_lowercase()
            truth = {"true": 1, "false": 0, "yes": 1, "no": 0}
            dates = text.str.extract(r"^(\d{4}-\d\d-\d\d)").str.to_date("%F", strict=False)
            today = rows["day"].to_physical() if self.table.day else 0
            read = pl.select(
                pl.coalesce(
                    read,
                    text.replace_strict(truth, default=None, return_dtype=pl.Float64),
                    values.numbers(text.str.strip_suffix("%"), decimal) / 100,
                    today - dates.to_physical(),
                )
            ).to_series()
            words = text.filter(read.is_null()).drop_nulls()
            if len(words):
                self._words[column.name] += len(words)
                self._numbers[column.name] -= len(words)
                self._examples[column.name] = (
                    f"{self.reader.path}: column {column.name} holds {words[0]!r}"
                )
                codes = {word: crc32(word.encode()) / 2**32 for word in words.unique()}
                read = read.fill_null(text.replace_strict(codes, default=None))
        self._numbers[column.name] += read.count()
        return read

    def _judge_text(self) -> None:
        for name, words in self._words.items():
            if words < self._numbers[name]:
                raise InputError(
                    f"{self._examples[name]} among numbers. Fix it, list the column's values in "
                    "`portrait.categories`, or leave it out of `portrait.columns`."
                )
            self.notes.append(
                f"portrait: {name} is text in {words:,} rows, so each value is read as an "
                "arbitrary code. List its main values in `portrait.categories` to do better."
            )

    def tidy(self, rows: pl.DataFrame) -> pl.DataFrame:
        """One shard's rows, in order, with one for each player and day."""
        key = ["player", "day"] if self.table.day else ["player"]
        if not rows.width:
            rows = pl.DataFrame(schema={"player": pl.String, "day": pl.Date})
        absent = [pl.lit(None, pl.Float32).alias(s) for s in self.features if s not in rows.columns]
        rows = without_resent(self.reader, rows, scope=["player"])
        rows = rows.with_columns(absent).select(*key, *self.features)
        rows = rows.sort(key)
        again = pl.all_horizontal(pl.col(key) == pl.col(key).shift())
        if rows.select(again.any()).item():
            distinct = rows.unique(maintain_order=True)
            self.reader.count(REPEATS, len(rows) - len(distinct))
            rows = distinct
        if len(clash := rows.filter(again)):
            player, *day = clash.select(key).row(0)
            raise InputError(
                f"{self.table.path}: player {player!r} has rows that differ"
                f"{f' on {day[0]}' if day else ''}. Keep one, or pick one with `portrait.where`."
            )
        numbered = (pl.col(slot).alias(f"f{number}") for number, slot in enumerate(self.features))
        return rows.select(*key, *numbered).cast({"player": pl.String})
