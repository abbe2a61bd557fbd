"""Who moved between profiles from one period to another."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from msdmt.profiles.assignment import assign, with_profiles
from msdmt.profiles.saved import Definition
from msdmt.profiles.sessions import REGULAR_SESSIONS, Sessions


@dataclass(frozen=True)
class Migration:
    earlier: tuple[date, date]
    """The first day, and the day after the last."""
    later: tuple[date, date]
    moves: pl.DataFrame
    """before, after (profiles; null if the player was away), players, regulars (in both)."""


def moves_between(
    before: pl.DataFrame, after: pl.DataFrame, definition: Definition
) -> pl.DataFrame:
    before, after = (with_profiles(members, definition) for members in (before, after))
    regular = (pl.col("sessions") >= REGULAR_SESSIONS) & (pl.col("later") >= REGULAR_SESSIONS)
    return (
        before.select("player", "sessions", before="profile")
        .join(after.select("player", later="sessions", after="profile"), "player", "full")
        .group_by("before", "after")
        .agg(players=pl.len(), regulars=regular.sum())
        .sort("before", "after", nulls_last=True)
    )


def within_period(sessions: Sessions, definition: Definition) -> Migration | None:
    """From the first half of the period to the second, if it has two days."""
    middle = sessions.first + (sessions.until - sessions.first) / 2
    if middle == sessions.first:
        return None
    halves = (sessions.first, middle), (middle, sessions.until)
    before, after = (assign(sessions.between(*half), definition) for half in halves)
    return Migration(*halves, moves_between(before, after, definition))
