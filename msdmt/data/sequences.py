"""A cohort's events in the observation window, day by day, within stated caps."""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from msdmt.data.codes import codes_of, place_in
from msdmt.data.days import before, window_days
from msdmt.data.logs import Logs
from msdmt.data.snapshot import Snapshot

MAX_DAY_EVENTS = 20_000
"""Of one player on one day. The last ones are kept; the portrait still counts them all."""
MAX_EVENT_TYPES = 10_000
OTHER = "(other)"


def day_sequences(
    logs: Logs, cutoff: date, shard: int, players: pl.Series
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The sorted event names, the events as indices into them, and each day's length."""
    days = logs.game.windows.observe
    window = before(cutoff, days)
    rows = logs.scan(f"events-{shard}").filter(window).select(pl.col("^(event|count)$")).collect()
    # The daily table counts these events, in the same order, so it says whose they are.
    daily = logs.scan(f"daily-{shard}").filter(window).select("player", "day", "events").collect()
    row, counts = place_in(players, daily["player"]), daily["events"].to_numpy()
    kept = np.where(row >= 0, counts.clip(max=MAX_DAY_EVENTS), 0)
    lengths = np.zeros((len(players), days), np.int64)
    lengths[row[row >= 0], window_days(daily["day"], cutoff, days)[row >= 0]] = kept[row >= 0]
    column = rows["event"]
    if "count" in rows.columns:
        count, day_ends = rows["count"].to_numpy(), counts.cumsum()
        ends = count.cumsum(dtype=np.int64)
        starts = (day_ends - kept)[np.searchsorted(day_ends, ends)]
        event = np.repeat(codes_of(column), (ends - starts).clip(0, count))
    else:
        stretches = np.column_stack([counts - kept, kept]).ravel()
        event = codes_of(column)[np.repeat(np.tile([False, True], len(kept)), stretches)]
    used = np.bincount(event) > 0
    names = column.dtype.categories.gather(np.flatnonzero(used))  # type: ignore[attr-defined]
    codes = (np.cumsum(used) - 1).astype(np.uint16 if len(names) <= 2**16 else np.uint32)
    return names.to_list(), codes[event], lengths


def cap_vocabulary(snapshot: Snapshot) -> Snapshot:
    """Past the cap, the rarest names become one. Ties go to the name that sorts first."""
    if len(snapshot.event_names) <= MAX_EVENT_TYPES:
        return snapshot
    counts = np.bincount(snapshot.events, minlength=len(snapshot.event_names))
    common = np.argsort(-counts, kind="stable")[: MAX_EVENT_TYPES - 1]
    names = sorted({OTHER, *(snapshot.event_names[code] for code in common)})
    codes = {name: code for code, name in enumerate(names)}
    recode = np.array([codes.get(name, codes[OTHER]) for name in snapshot.event_names], np.uint16)
    return replace(snapshot, event_names=names, events=recode[snapshot.events])


def event_names_at(logs: Logs, cutoff: date, players: pl.Series) -> set[str]:
    """The names in these players' sequences, before the vocabulary is capped."""
    shards = range(logs.contents.shards)
    return {name for shard in shards for name in day_sequences(logs, cutoff, shard, players)[0]}


def cap_warnings(logs: Logs, cutoff: date, players: pl.Series) -> list[str]:
    found = []
    observed = before(cutoff, logs.game.windows.observe) & pl.col("player").is_in(players.implode())
    long = logs.daily.filter(observed, pl.col("events") > MAX_DAY_EVENTS).collect()
    if len(long):
        found.append(
            f"Sequences keep the last {MAX_DAY_EVENTS:,} events of a player's day. That cap cut "
            f"{(long['events'] - MAX_DAY_EVENTS).sum():,} events from {len(long):,} days of "
            f"{long['player'].n_unique():,} players, who may be bots."
        )
    if logs.contents.event_types > MAX_EVENT_TYPES:
        types = len(event_names_at(logs, cutoff, players))
        if types > MAX_EVENT_TYPES:
            found.append(
                f"There are {types:,} event names, over the cap of {MAX_EVENT_TYPES:,}: the rarest "
                f"{types - MAX_EVENT_TYPES + 1:,} are read as {OTHER}. Do names hold ids?"
            )
    return found
