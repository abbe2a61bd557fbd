"""Who moved between profiles from one period to another."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from msdmt.profiles.assignment import assign, with_profiles
from msdmt.profiles.saved import Definition
from msdmt.profiles.sessions import REGULAR_SESSIONS, Sessions

NEW, ABSENT = "(not seen before)", "(not seen after)"


@dataclass(frozen=True)
class Migration:
    earlier: tuple[date, date]
    """The first day, and the day after the last."""
    later: tuple[date, date]
    moves: pl.DataFrame
    """before, after (profiles; null if the player was away), players, regulars (in both)."""

    @property
    def table(self) -> pl.DataFrame:
        """`moves` as text, with a name for being away."""
        before, after = pl.col("before").cast(pl.String), pl.col("after").cast(pl.String)
        return self.moves.with_columns(before.fill_null(NEW), after.fill_null(ABSENT))

    def net_moves(self) -> pl.DataFrame:
        """before, after, regulars, share (of `before`), back, net: largest net move first."""
        moves = self.table.filter(pl.col("regulars") > 0).drop("players")
        back = moves.select(before="after", after="before", back="regulars")
        regulars = pl.col("regulars").cast(pl.Int64)
        return (
            moves.with_columns(share=regulars / regulars.sum().over("before"))
            .join(back, ["before", "after"], "left", maintain_order="left")
            .fill_null(0)
            .with_columns(net=regulars - pl.col("back"))
            .filter(pl.col("before") != pl.col("after"), pl.col("net") >= 0)
            .sort("net", descending=True, maintain_order=True)
        )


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
