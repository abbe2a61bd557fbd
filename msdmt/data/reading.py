"""From a game's raw files to `Logs`, in memory that is bounded by one shard."""

from concurrent.futures import Executor
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from msdmt.data.daily import summarise
from msdmt.data.game import Game, load_game
from msdmt.data.logs import Contents, Logs, shard_pool
from msdmt.data.read import events as event_table
from msdmt.data.read.notes import count_outside, match_players, reader_notes
from msdmt.data.read.payments import read_payments
from msdmt.data.read.portrait import PortraitReader
from msdmt.data.read.relations import players_in, read_relation
from msdmt.data.read.repeats import ShardIds, without_repeats
from msdmt.data.read.runs import Runs, span_of
from msdmt.data.read.span import log_span, payment_span
from msdmt.data.read.tables import Reader

SHARD_EVENTS = 3_000_000
"""A shard holds about this many events, or one player's if they have more."""


def _game(game: Game | str | Path) -> Game:
    return game if isinstance(game, Game) else load_game(game)


def _readers(game: Game) -> dict[str, Reader]:
    return {key: Reader(game, key) for key in game.tables}


def input_files(game: Game | str | Path) -> list[Path]:
    """Every file that `read_logs` would open."""
    return sorted({path for reader in _readers(_game(game)).values() for path in reader.files})


def check_files(game: Game | str | Path) -> None:
    """Quickly refuse a missing file or column."""
    for reader in _readers(_game(game)).values():
        reader.check()


def read_logs(
    game: Game | str | Path, until: date | None = None, folder: str | Path | None = None
) -> Logs:
    """Read and validate every table. `until` overrides the game's.

    The tables are kept in `folder`, or in a temporary one that lives as long as the result.
    """
    owner = None if folder else TemporaryDirectory(prefix="msdmt-", ignore_cleanup_errors=True)
    home = Path(owner.name if owner else str(folder))
    home.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="runs-", dir=home) as scratch, shard_pool() as pool:
        contents = _Reading(_game(game), home, Path(scratch), pool).run(until)
    (home / "logs.json").write_text(contents.model_dump_json(), encoding="utf-8")
    return Logs(home, owner)


class _Reading:
    """Two passes: the files are spilled in runs, then regrouped into shards of whole players."""

    def __init__(self, game: Game, folder: Path, scratch: Path, pool: Executor) -> None:
        self.game, self.folder, self.scratch, self.pool = game, folder, scratch, pool
        self.readers = _readers(game)
        self.events = Runs(scratch / "events", pool)
        self.portraits = Runs(scratch / "portrait", pool)
        self.portrait = game.portrait and PortraitReader(game.portrait, self.readers["portrait"])
        self.payments: pl.DataFrame | None = None
        self.days: dict[str, list[pl.DataFrame]] = {key: [] for key in self.readers}
        """Each table's rows, and players, per day."""

    def run(self, until: date | None) -> Contents:
        game, readers = self.game, self.readers
        self._read_tables()
        sizes = self.events.finish()
        known, notes = sizes["player"], []
        if self.payments is not None:
            notes += match_players("payments", self.payments["player"], known)
            paid = self.payments.group_by("player").agg(rows=pl.len().cast(pl.Int64))
            sizes = pl.concat([sizes, paid])
        if self.portrait:
            portraits = self.portraits.finish()
            notes += self.portrait.notes + match_players("portrait", portraits["player"], known)
            weight = 1 + len(self.portrait.features) // 8
            sizes = pl.concat([sizes, portraits.with_columns(pl.col("rows") * weight)])
        for number, name in enumerate(game.relations):
            notes += self._relation(f"relations.{name}", f"relation-{number}", known)

        ranges = _ranges(sizes)
        shards = range(len(ranges))
        ids = ShardIds(readers["events"], self.scratch, len(shards))
        names = set().union(*self.pool.map(partial(self._shard, ids), shards, ranges))
        ids.check([self.folder / f"events-{number}.arrow" for number in shards])

        players = self._per_day("events", "players")
        event_table.require_dates(readers["events"], max(players))
        first_day, stop, note = log_span(game, players, until)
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
            shards=len(ranges),
            event_types=len(names),
            portrait_features=list(self.portrait.features.values()) if self.portrait else [],
            rows={key: reader.rows for key, reader in readers.items()},
            notes=[note] * bool(note) + reader_notes(readers.values()) + notes,
        )

    def _read_tables(self) -> None:
        """The first pass, over the tables that shards are cut from."""
        reader, kept = self.readers["events"], 0
        for batch in reader:
            self.events.add(event_table.named(batch, reader))
            kept += len(batch)
        event_table.require_some(reader, kept)
        self.events.close()
        if table := self.game.payments:
            self.payments = read_payments(self.game, table, self.readers["payments"])
            self._store("payments", "payments", self.payments)
        if self.portrait:
            self.portrait.read(self.portraits)
            self.portraits.close()

    def _relation(self, key: str, name: str, known: pl.Series) -> list[str]:
        rows = read_relation(self.game, self.readers[key])
        self._store(key, name, rows)
        return match_players(key, players_in(rows), known, refuse=False)

    def _shard(self, ids: ShardIds, number: int, players: tuple[str, str]) -> set[str]:
        """Write one shard's tables, and return its event names."""
        first, last = players
        events = without_repeats(self.readers["events"], self.events.between(first, last))
        ids.add(number, events)
        events = event_table.ordered(self.game, events)
        self._write(f"events-{number}", events)
        payments = self.payments
        if payments is not None:
            payments = payments[slice(*span_of(payments["player"], first, last))]
        daily = summarise(self.game, events, payments)
        self._write(f"daily-{number}", daily)
        played = daily.filter(pl.col("events") > 0).group_by("day")
        self.days["events"].append(played.agg(rows=pl.sum("events"), players=pl.len()))
        if self.portrait:
            rows = self.portrait.tidy(self.portraits.between(first, last))
            self._store("portrait", f"portrait-{number}", rows)
        return set(events["event"].dtype.categories)  # type: ignore[attr-defined]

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
