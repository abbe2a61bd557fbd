"""Writing a game's tables as shards of whole players, in memory that is bounded by one shard."""

from collections.abc import Iterator
from concurrent.futures import Executor
from datetime import date
from pathlib import Path

import polars as pl

from msdmt.data.audit.run import audit
from msdmt.data.daily import summarise
from msdmt.data.game import Game
from msdmt.data.logs import Contents, Logs
from msdmt.data.reading import events as event_table
from msdmt.data.reading.notes import count_outside, reader_notes
from msdmt.data.reading.payments import Orders, read_payments
from msdmt.data.reading.players import AliasMap, KnownPlayers, players_in
from msdmt.data.reading.portrait import PortraitReader
from msdmt.data.reading.relations import read_relation
from msdmt.data.reading.repeats import (
    PART,
    with_part,
    without_copies,
    without_overlaps,
    without_resent,
)
from msdmt.data.reading.runs import Runs, span_of
from msdmt.data.reading.span import ends, log_span, payment_span
from msdmt.data.reading.tables import Reader

SHARD_EVENTS = 3_000_000
"""A shard holds about this many events, or one player's if they have more."""


class ShardWriter:
    """Two passes: the files are spilled in runs, then regrouped into shards of whole players."""

    def __init__(self, game: Game, folder: Path, scratch: Path, pool: Executor) -> None:
        self.game, self.folder, self.pool = game, folder, pool
        self.readers = {key: Reader(game, key) for key in game.tables}
        self.aliases = AliasMap(self.readers.get("aliases"))
        self.events = Runs(scratch / "events", pool)
        self.portraits = Runs(scratch / "portrait", pool)
        self.portrait = game.portrait and PortraitReader(game.portrait, self.readers["portrait"])
        self.orders: Orders | None = None
        self.notes: list[str] = []
        self.days: dict[str, list[pl.DataFrame]] = {key: [] for key in self.readers}
        """Each table's rows, and players, per day."""

    def run(self, until: date | None) -> Contents:
        events = self._read_events()
        known = KnownPlayers(events["player"])
        ranges = _ranges(pl.concat([events, *self._read_other_tables(known)]))
        names = set().union(*self.pool.map(self._shard, range(len(ranges)), ranges))
        contents = self._contents(until, shards=len(ranges), event_types=len(names))
        last_day = ends(self._per_day("events", "players"))[1]
        findings = audit(Logs(self.folder, contents), known.ids, self.orders, last_day)
        return contents.model_copy(update={"findings": findings})

    def _read_events(self) -> pl.DataFrame:
        """Each player's number of rows."""
        reader, kept = self.readers["events"], 0
        for batch in reader:
            batch = event_table.counted(event_table.named(batch, reader), reader)
            self.events.add(with_part(reader, self.aliases.merge(reader, batch)))
            kept += len(batch)
        event_table.require_some(reader, kept)
        return self.events.finish()

    def _read_other_tables(self, known: KnownPlayers) -> Iterator[pl.DataFrame]:
        """Each player's rows in each table that shards are cut from, weighted by their width."""
        game, aliases = self.game, self.aliases
        if game.payments:
            self.orders = read_payments(
                game, game.payments, self.readers["payments"], aliases, known
            )
            paid = self.orders.rows.select("player", "time", "day", "amount")
            self._store("payments", "payments", paid)
            self.notes += known.match("payments", paid["player"])
            yield paid.group_by("player").agg(rows=pl.len().cast(pl.Int64))
        if self.portrait:
            self.portrait.read(self.portraits, aliases, known)
            sizes = self.portraits.finish()
            self.notes += self.portrait.notes + known.match("portrait", sizes["player"])
            yield sizes.with_columns(pl.col("rows") * (1 + len(self.portrait.features) // 8))
        for number, key in enumerate(f"relations.{name}" for name in game.relations):
            rows = read_relation(game, self.readers[key], aliases, known)
            self._store(key, f"relation-{number}", rows)
            self.notes += known.match(key, players_in(rows), refuse=False)

    def _shard(self, number: int, players: tuple[str, str]) -> set[str]:
        """Write one shard's tables, and return its event names."""
        first, last = players
        reader = self.readers["events"]
        events = without_resent(reader, self.events.between(first, last), scope=["player"])
        events, tied = event_table.ordered(self.game, events)
        if len(reader.parts) > 1:
            events = without_overlaps(reader, events, tied)
        events = events.drop(PART)
        if len(tied):
            events = without_copies(reader, events)
        events = events.drop("id", strict=False)
        self._write(f"events-{number}", events)
        payments = None
        if self.orders:
            payments = self.orders.rows[slice(*span_of(self.orders.rows["player"], first, last))]
        daily, renewals = summarise(self.game, events, payments)
        if renewals:
            why = "renew a subscription on a day with no event, and count as revenue but not play"
            self.readers["payments"].count(why, renewals)
        self._write(f"daily-{number}", daily)
        played = daily.filter(pl.col("events") > 0)
        played = played.group_by("day").agg(rows=pl.sum("events"), players=pl.len())
        if "count" in events.columns:
            played = played.update(events.group_by("day").agg(rows=pl.len()), on="day")
        self.days["events"].append(played)
        if self.portrait:
            rows = self.portrait.tidy(self.portraits.between(first, last))
            self._store("portrait", f"portrait-{number}", rows)
        return set(events["event"].dtype.categories)  # type: ignore[attr-defined]

    def _contents(self, until: date | None, shards: int, event_types: int) -> Contents:
        game, readers = self.game, self.readers
        first_day, stop, note = log_span(game, self._per_day("events", "players"), until)
        covered = (first_day, stop)
        if game.payments:
            covered = payment_span(game.payments, self._per_day("payments", "players"), *covered)
        for key, reader in readers.items():
            start = first_day if key == "events" else date.min
            count_outside(reader, self._per_day(key, "rows"), start, stop)
        return Contents(
            game=game,
            first_day=first_day,
            until=stop,
            payment_span=covered,
            shards=shards,
            event_types=event_types,
            portrait_features=list(self.portrait.features.values()) if self.portrait else [],
            rows={key: reader.rows for key, reader in readers.items()},
            notes=[*filter(None, [note]), *reader_notes(readers.values()), *self.notes],
        )

    def _write(self, name: str, table: pl.DataFrame) -> None:
        # In one batch, since Polars decodes a column's labels anew for each batch that it reads.
        path = self.folder / f"{name}.arrow"
        table.write_ipc(path, compression="lz4", record_batch_size=max(len(table), 1))

    def _store(self, key: str, name: str, table: pl.DataFrame) -> None:
        self._write(name, table)
        if "day" in table.columns:
            per_day = table.group_by("day").agg(rows=pl.len(), players=pl.first().n_unique())
            self.days[key].append(per_day)

    def _per_day(self, key: str, what: str) -> dict[date, int]:
        if not self.days[key]:
            return {}
        return dict(pl.concat(self.days[key]).group_by("day").agg(pl.sum(what)).iter_rows())


def _ranges(sizes: pl.DataFrame) -> list[tuple[str, str]]:
    """The first and last player of each shard."""
    player, rows = pl.col("player"), pl.col("rows")
    sizes = sizes.sort(player).with_columns(shard=(rows.cum_sum() - rows) // SHARD_EVENTS)
    shards = sizes.filter(player.ne_missing(player.shift())).group_by("shard")
    bounds = shards.agg(first=player.first(), last=player.last()).sort("shard")
    return list(bounds.select("first", "last").iter_rows())
