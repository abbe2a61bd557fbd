"""From raw events to sessions of steps: the activity map, modifiers and session breaks."""

import re
from datetime import date, timedelta

import numpy as np
import polars as pl

from msdmt.data.days import EPOCH, within
from msdmt.data.logs import Logs
from msdmt.errors import InputError
from msdmt.patterns.sequences import Sequences, totals
from msdmt.profiles.sessions import Sessions, step_name
from msdmt.profiles.settings import Activities, require_modifiers


def read_sessions(logs: Logs, activities: Activities, first: date, until: date) -> Sessions:
    """The sessions of the game days from `first` up to `until`, read one shard at a time."""
    vocabulary = _Vocabulary(activities, logs.game.events.modifiers)
    steps, tables, read, tied = [], [], 0, 0
    for shard in range(logs.contents.shards):
        events = logs.scan(f"events-{shard}").filter(within(first, until)).collect()
        read += len(events)
        events = _in_sessions(events, activities.session_gap)
        events = events.select("player", "day", "time", "session", step=vocabulary.encode(events))
        events = events.drop_nulls("step")
        tied += len(events.filter(~_changed("time"), ~_changed("session"), _changed("step")))
        if activities.collapse_repeats:
            events = events.filter(_changed("session") | _changed("step"))
        steps.append(events["step"].shrink_dtype().to_numpy())
        tables.append(_players_and_spans(events))
    if not vocabulary.codes:
        raise InputError(
            f"No activity is left from {first} to {until - timedelta(1)}, of {read:,} events. "
            "Check `from`, `to`, and the event names under `activities`."
        )
    names = sorted(vocabulary.codes)
    recode = np.argsort([vocabulary.codes[name] for name in names])
    recode = recode.astype(np.min_scalar_type(len(names)))
    players, spans = (pl.concat(each) for each in zip(*tables, strict=True))
    session = spans["opens"].cum_sum().to_numpy() - 1
    sequences = Sequences(
        names,
        np.concatenate([recode[part] for part in steps]),
        totals(spans["steps"].to_numpy(), np.bincount(session)),
        players["n_sequences"].to_numpy().astype(np.int64),
    )
    notes = []
    if unseen := ", ".join(sorted(vocabulary.unseen)):
        notes.append(f"Named under `activities`, but not in this period: {unseen}.")
    if left_out := read - len(sequences.steps):
        notes.append(f"The activity map left out or collapsed {left_out:,} of {read:,} events.")
    if tied:
        notes.append(f"{tied:,} steps share their time with another, and are ordered by name.")
    return Sessions(
        players["player"],
        sequences,
        np.stack([session, spans["day"], spans["steps"]], axis=1, dtype=np.int32),
        first,
        until,
        vocabulary.modifiers,
        [vocabulary.meanings[name] for name in names],
        notes,
    )


def _in_sessions(events: pl.DataFrame, minutes: float) -> pl.DataFrame:
    """The events session by session, with `session` a number that grows."""
    declared = events.columns
    owner = ["player", "session"] if "session" in declared else ["player"]
    events = events.with_columns(thread=pl.any_horizontal(map(_changed, owner)).cum_sum())
    if "session" in declared:
        # Sessions may overlap, on two devices say: gather each one's events.
        events = events.with_columns(pl.col("thread").min().over(owner))
        events = events.sort("thread", maintain_order=True)
    latest = pl.col("time")
    if "end" in declared:
        latest = pl.max_horizontal("time", "end").cum_max().over("thread")
    opens = pl.col("time") - latest.shift() > timedelta(minutes=minutes)
    if "session" in declared:
        opens &= pl.col("session").is_null()
    if "character" in declared:
        character = pl.col("character").forward_fill().over("thread")
        opens |= (character != character.shift()).fill_null(False)
    return events.with_columns(session=(_changed("thread") | opens).cum_sum())


def _players_and_spans(events: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each player with their number of sessions, and each session's steps day by day."""
    spans = (
        events.select("player", "day", opens=_changed("session"))
        .with_row_index("at")
        .filter(pl.col("opens") | _changed("day"))
        .with_columns(steps=pl.col("at").shift(-1, fill_value=len(events)) - pl.col("at"))
    )
    players = spans.group_by("player", maintain_order=True).agg(n_sequences=pl.col("opens").sum())
    players = players.cast({"player": pl.String})  # each shard codes its ids in its own way
    ordinal = pl.col("day").cast(pl.Int32) + EPOCH.toordinal()
    return players, spans.select("opens", "steps", ordinal)


def _changed(column: str) -> pl.Expr:
    return pl.col(column).ne_missing(pl.col(column).shift())


class _Vocabulary:
    """Gives each kind of step a code when it is first seen."""

    def __init__(self, activities: Activities, declared: list[str]) -> None:
        chosen = declared if activities.modifiers is None else activities.modifiers
        self.modifiers = list(dict.fromkeys(chosen))
        require_modifiers(self.modifiers, declared)
        self.columns = ["event", *(f"modifier{declared.index(name)}" for name in self.modifiers)]
        self.keep_others = activities.others == "keep"
        self.map = {event: name for name, events in activities.map.items() for event in events}
        self.ignored = set(activities.ignore)
        self.unseen = {*self.map, *self.ignored}
        self.codes: dict[str, int] = {}
        self.meanings: dict[str, list[str]] = {}

    def encode(self, events: pl.DataFrame) -> pl.Series:
        """Each event's step, or null if it is left out."""
        kinds = events.select(self.columns).unique()
        step = pl.Series([self._code(*kind) for kind in kinds.iter_rows()], dtype=pl.UInt32)
        known = kinds.with_columns(step=step)
        events = events.select(self.columns)
        found = events.join(known, self.columns, "left", nulls_equal=True, maintain_order="left")
        return found["step"]

    def _code(self, event: str, *values: object) -> int | None:
        self.unseen.discard(event)
        if event in self.ignored or not (self.keep_others or event in self.map):
            return None
        activity = _safe_name(self.map.get(event, event)) or "(blank)"
        meaning = [activity, *map(_modifier, self.modifiers, values)]
        name = step_name(meaning)
        self.meanings[name] = min(meaning, self.meanings.get(name, meaning))
        return self.codes.setdefault(name, len(self.codes))


def _modifier(column: str, value: object) -> str:
    """A word such as `hard` stands alone; a number or a flag gets its column's name."""
    text = "" if value is None else _safe_name(str(value))
    bare = re.fullmatch(r"[-+\d.]+|true|false|yes|no", text, re.IGNORECASE)
    return _safe_name(f"{column}={text}") if bare else text


def _safe_name(name: str) -> str:
    """A name that XML can hold and that cannot be mistaken for two steps."""
    name = re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", name).strip()
    return re.sub(r"(?<![^ ])>(?![^ ])", "\u203a", name)
