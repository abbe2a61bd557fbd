"""Assigning players to the nearest profile, in the same way for any period."""

from datetime import date

import numpy as np
import polars as pl

from msdmt.data.logs import Logs
from msdmt.errors import InputError
from msdmt.patterns.counting import count_patterns
from msdmt.patterns.sequences import Sequences
from msdmt.profiles.activities import read_sessions
from msdmt.profiles.clustering.algorithms import nearest
from msdmt.profiles.clustering.scaling import project
from msdmt.profiles.saved import UNASSIGNED, Definition, SavedProfiles
from msdmt.profiles.sessions import Sessions


def rates_of(sequences: Sequences, definition: Definition) -> np.ndarray:
    """[players, patterns]: occurrences per session."""
    counts = count_patterns(sequences, definition.patterns, definition.mining.gap)
    return counts / sequences.n_sequences[:, None]


def assign(sessions: Sessions, definition: Definition) -> pl.DataFrame:
    """player, cluster, sessions; in the order of `sessions.players`."""
    width = len(definition.patterns)
    axes = np.reshape(definition.axes, (width, width))
    centres = np.array([cluster.centre for cluster in definition.clusters])
    reach = np.array([np.inf if c.reach is None else c.reach for c in definition.clusters])
    clusters = np.empty(len(sessions.players), np.int64)
    for rows, part in sessions.sequences.parts():
        clusters[rows] = nearest(project(rates_of(part, definition), axes), centres, reach)
    played = np.asarray(sessions.sequences.n_sequences)
    return pl.DataFrame({"player": sessions.players, "cluster": clusters, "sessions": played})


def with_profiles(members: pl.DataFrame, definition: Definition) -> pl.DataFrame:
    """Adds `profile`, an enum whose order is the report's."""
    names = [*(cluster.name for cluster in definition.clusters), UNASSIGNED]
    order = pl.Enum(list(dict.fromkeys(names)))
    return members.with_columns(profile=pl.Series(names, dtype=order).gather(members["cluster"]))


def recent_profiles(logs: Logs, saved: SavedProfiles, cutoff: date) -> pl.DataFrame:
    """player_id, profile: from as many days before `cutoff` as the profiles were found in."""
    definition = saved.definition
    first = cutoff - (definition.until - definition.first)
    sessions = read_sessions(logs, definition.activities, first, cutoff)
    require_compatible(sessions, definition)
    members = with_profiles(assign(sessions, definition), definition)
    return members.select(player_id="player", profile=pl.col("profile").cast(pl.String))


def require_compatible(sessions: Sessions, definition: Definition) -> list[str]:
    """The steps of the profiles' patterns that nobody took. Refuses if that is most of them."""
    steps = {step for pattern in definition.patterns for step in pattern}
    missing = sorted(steps.difference(sessions.sequences.names))
    if len(missing) > len(steps) / 2:
        raise InputError(
            f"The profiles of {definition.game!r} do not fit these logs: {len(missing)} of their "
            f"{len(steps)} steps never occur, such as {missing[0]!r}. Find new profiles."
        )
    return missing
