"""The snapshot at a cutoff: portrait, sequences and graphs, from the days before it alone."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np
import polars as pl

from msdmt.data.codes import place_in
from msdmt.data.daily import EVENT_FEATURES, PAYMENT_FEATURES, active
from msdmt.data.days import before, window_days
from msdmt.data.graphs import ties_at
from msdmt.data.logs import Logs, shard_pool
from msdmt.data.sequences import cap_vocabulary, day_sequences
from msdmt.data.snapshot import Snapshot


def derived_features(logs: Logs) -> list[str]:
    return EVENT_FEATURES + (PAYMENT_FEATURES if logs.game.payments else [])


def snapshot_at(logs: Logs, cutoff: date) -> Snapshot:
    """The cohort's portrait, sequences and graphs, from the days before `cutoff`."""
    return join_parts(logs, cutoff, snapshot_parts(logs, cutoff, range(logs.contents.shards)))


def snapshot_parts(logs: Logs, cutoff: date, shards: Sequence[int]) -> list[Snapshot]:
    with shard_pool() as pool:
        return list(pool.map(partial(snapshot_part, logs, cutoff), shards))


def snapshot_part(logs: Logs, cutoff: date, shard: int) -> Snapshot:
    """One shard's players, with no graphs and no cap on the vocabulary."""
    daily, derived = logs.scan(f"daily-{shard}"), derived_features(logs)
    players = active(daily, before(cutoff, logs.game.windows.cohort))
    features = derived + logs.portrait_features
    portrait = np.zeros((len(players), logs.game.windows.observe, len(features)), np.float32)
    _fill(portrait[:, :, : len(derived)], daily.select("player", "day", *derived), players, cutoff)
    if logs.portrait_features:
        portrait[:, :, len(derived) :] = np.nan
        _fill(portrait[:, :, len(derived) :], logs.scan(f"portrait-{shard}"), players, cutoff)
    names, events, lengths = day_sequences(logs, cutoff, shard, players)
    return Snapshot(players.to_list(), features, portrait, names, events, lengths, graphs={})


def join_parts(logs: Logs, cutoff: date, parts: Sequence[Snapshot]) -> Snapshot:
    """Every shard's part, in any order, as one snapshot with its graphs."""
    whole = cap_vocabulary(Snapshot.stack(sorted(parts, key=lambda part: part.players[:1])))
    players = pl.Series(whole.players, dtype=pl.String)
    graphs = {name: ties_at(logs, name, cutoff, players).pairs() for name in logs.game.relations}
    return replace(whole, graphs=graphs)


def _fill(portrait: np.ndarray, table: pl.LazyFrame, players: pl.Series, cutoff: date) -> None:
    """Copy a table's rows to their players and days; with no day, to every day."""
    days = portrait.shape[1]
    dated = "day" in table.collect_schema()
    rows = (table.filter(before(cutoff, days)) if dated else table).collect()
    place = place_in(players, rows["player"])
    rows, place = rows.filter(place >= 0), place[place >= 0]
    values = rows.drop("player", "day", strict=False).cast(pl.Float32).to_numpy()
    if dated:
        portrait[place, window_days(rows["day"], cutoff, days)] = values
    else:
        portrait[place] = values[:, None]
