"""One id for each player: declared aliases, and other spellings of the ids that events use."""

from functools import cached_property

import polars as pl

from msdmt.data.codes import distinct
from msdmt.data.reading.tables import Reader
from msdmt.errors import InputError

_ROLES = ("player", "source", "target")
_LONGEST_CHAIN = 100
# With fewer, a table's players may simply have paid without playing.
_ENOUGH_TO_JUDGE = 3


class AliasMap:
    def __init__(self, reader: Reader | None) -> None:
        self._players: dict[str, str] = {}
        if reader:
            batches = (batch.select("alias", "player").cast(pl.String) for batch in reader)
            empty = pl.DataFrame(schema={"alias": pl.String, "player": pl.String})
            self._read(reader, pl.concat([empty, *batches]))

    def _read(self, reader: Reader, pairs: pl.DataFrame) -> None:
        pairs = pairs.filter(pl.col("alias") != pl.col("player"))
        shared = pl.col("player").n_unique().over("alias") > 1
        why = "give an alias to several players, as on a shared device, and are left out"
        reader.count(why, len(pairs.filter(shared)))
        pairs = pairs.filter(~shared).unique()
        aliases, players = pairs["alias"], pairs["player"]
        for _ in range(_LONGEST_CHAIN.bit_length()):  # each pass doubles the steps followed
            players = players.replace(aliases, players)
        if len(looped := players.filter(players.is_in(aliases.implode()))):
            raise InputError(
                f"aliases: {looped.min()!r} is an alias of an id that leads back to it. "
                "Keep one direction, with the id to use in `aliases.player`."
            )
        self._players = dict(zip(aliases, players, strict=True))

    def merge(self, reader: Reader, rows: pl.DataFrame) -> pl.DataFrame:
        return _renamed(reader, rows, self._players, "have an id that `aliases` merges")


class KnownPlayers:
    """The ids in the events, which every other table must join."""

    def __init__(self, ids: pl.Series) -> None:
        self.ids = ids

    @cached_property
    def _by_folded(self) -> pl.DataFrame:
        table = pl.DataFrame({"folded": _folded(self.ids), "known": self.ids})
        return table.filter(pl.col("folded").is_unique())

    def respell(self, reader: Reader, rows: pl.DataFrame) -> pl.DataFrame:
        """An id with no events that differs from a known one only in form becomes that one."""
        strangers = self._strangers(players_in(rows).unique())
        if not len(strangers):
            return rows
        table = pl.DataFrame({"id": strangers, "folded": _folded(strangers)})
        spellings = dict(table.join(self._by_folded, "folded").select("id", "known").iter_rows())
        why = "have an id that is respelled to match the events, in letter case or dashes"
        return _renamed(reader, rows, spellings, why)

    def match(self, key: str, players: pl.Series, refuse: bool = True) -> list[str]:
        """Count a table's players who have no events, and refuse a table that matches nobody."""
        players = players.unique()
        if not len(strangers := self._strangers(players)):
            return [] if len(players) else [f"{key}: no row is left. Check its files and `where`."]
        if len(strangers) < len(players):
            return [f"{key}: {len(strangers):,} of {len(players):,} players have no events."]
        message = (
            f"{key}: matches nobody. None of its {len(players):,} players has an event: its ids "
            f"look like {players.min()!r}, and those of `events` like {self.ids.min()!r}. Name the "
            "column with the same ids, or list the ids that are one player in an `aliases` table."
        )
        if refuse and len(players) >= _ENOUGH_TO_JUDGE:
            raise InputError(message)
        return [message]

    def _strangers(self, players: pl.Series) -> pl.Series:
        # A search, since the ids are sorted, and hashing them all for each batch is slow.
        places = self.ids.search_sorted(players).clip(upper_bound=len(self.ids) - 1)
        return players.filter(self.ids.gather(places) != players)


def players_in(rows: pl.DataFrame) -> pl.Series:
    columns = (rows[role].cast(pl.Categorical) for role in _ROLES if role in rows.columns)
    return pl.concat(map(distinct, columns)).cast(pl.String)


def _folded(ids: pl.Series) -> pl.Series:
    """Without what systems vary in writing a UUID."""
    plain = ids.str.to_lowercase()
    bare = plain.str.replace_all(r"[-{}]", "")
    return bare.zip_with(bare.str.len_bytes() == 32, plain)


def _renamed(reader: Reader, rows: pl.DataFrame, names: dict[str, str], why: str) -> pl.DataFrame:
    if not names:
        return rows
    used = {old: names[old] for old in players_in(rows) if old in names}
    ids = pl.col([role for role in _ROLES if role in rows.columns]).cast(pl.String)
    reader.count(why, rows.select(pl.any_horizontal(ids.is_in(list(used))).sum()).item())
    return rows.with_columns(ids.replace(used).cast(pl.Categorical)) if used else rows
