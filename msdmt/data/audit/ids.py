"""Ids that are not one for each player: shared, respelled, replaced, or foreign to the events."""

from datetime import timedelta

import numpy as np
import polars as pl

from msdmt.data.audit.findings import name_days, refusal
from msdmt.data.audit.shortfalls import shortfalls
from msdmt.data.audit.stretches import flagged_stretch
from msdmt.data.audit.summary import Days
from msdmt.data.days import within
from msdmt.data.logs import Logs

_ENOUGH = 20
_SHARED = 0.05
_MOST_UNMATCHED = 0.1
_ALIASES = "List the ids that are one player in an `aliases` table"


def refuse_shared_id(logs: Logs) -> None:
    """An id with far more events a day than one person makes, and as varied as everybody's."""
    events = pl.col("events")
    played = logs.daily.filter(events > 0)
    busiest = played.group_by("day").agg(most=events.max(), events=events.sum())
    if busiest.select(pl.sum("most") <= _SHARED * events.sum()).collect().item():
        return  # far quicker than grouping by id
    players = played.group_by("player").agg(
        events.sum(), days=pl.len(), daily=events.median(), types=pl.median("event_types")
    )
    players = players.with_columns(share=events / events.sum(), ids=pl.len())
    suspects = players.filter(
        pl.col("share") > _SHARED, pl.col("days") >= 5, pl.col("ids") >= _ENOUGH
    ).collect()
    if suspects.is_empty():
        return
    others = played.filter(~pl.col("player").is_in(suspects["player"].implode()))
    limits = others.select(5 * events.quantile(0.99), pl.quantile("event_types", 0.9))
    many, varied = limits.collect().row(0)
    shared = suspects.filter(pl.col("daily") > many, pl.col("types") >= varied)
    for row in shared.sort("share", descending=True).iter_rows(named=True):
        column = logs.game.events.player
        raise refusal(
            "events",
            "ids",
            f"the id {row['player']!r} has {row['share']:.0%} of all events, about "
            f"{row['daily']:,.0f} a day, so many players seem to share it",
            f"Name a better column as `events.player`, or leave the id out with `events.exclude`, "
            f"like {{{column}: {row['player']!r}}}",
        )


def refuse_respelled_ids(known: pl.Series) -> None:
    """Pairs of ids that differ only in that one is all capitals, or all small letters."""
    if known.str.to_lowercase().n_unique() > len(known) - max(3, len(known) / 100):
        return
    player = pl.col("player")
    one_case = (player == player.str.to_lowercase()) | (player == player.str.to_uppercase())
    groups = known.to_frame("player").group_by(folded=player.str.to_lowercase())
    twins = groups.agg(player.sort(), size=pl.len(), plain=one_case.any()).filter(
        pl.col("size") > 1
    )
    pairs = twins.filter("plain", size=2).sort("folded")
    if len(pairs) > 0.9 * len(twins):  # or else these are codes, in which case matters
        first, second = pairs["player"][0]
        raise refusal(
            "events",
            "ids",
            f"{len(pairs):,} ids appear in two letter cases, such as {first!r} and {second!r}, "
            "so each would count as two players",
            f"Export them in one case. Or: {_ALIASES.lower()}",
        )


def refuse_replaced_ids(days: Days) -> None:
    """Known players vanish on the very day that as many new ones appear."""
    new, known = days.new, days.players - days.new
    for fall in shortfalls(known, least=0.15):
        if not fall.start or not known[fall.start - 1]:  # newcomers pile up during an outage
            continue
        usual = np.median(new[max(0, fall.start - 7) : fall.start])
        first = slice(fall.start, min(fall.stop, fall.start + 2))
        missing = fall.missing / fall.days
        if (extra := (new[first] - usual).max()) > max(missing / 2, usual, _ENOUGH):
            day = days.day(fall.start)
            raise refusal(
                "events",
                "ids",
                f"on {day}, known players vanish and {extra:,.0f} more new ones than usual appear, "
                "so players seem to have been given new ids",
                f"{_ALIASES}, or read only one side of that day with `since` or `until`",
            )


def refuse_unmatched_payments(logs: Logs, payments: pl.DataFrame, known: pl.Series) -> None:
    """Whoever buys during the log also plays in it. A subscriber who only renews need not."""
    recent = payments.filter(within(logs.first_day, logs.until), pl.col("amount") > 0)
    strangers = recent.filter(~_among(known))
    if min(len(strangers), len(known)) < _ENOUGH:
        return
    subscribers = strangers.filter("renewal")["player"]
    recent = recent.filter(~_among(subscribers)).with_columns(unmatched=~_among(known))
    if recent["unmatched"].sum() < max(_ENOUGH, _MOST_UNMATCHED * len(recent)):
        recent = flagged_stretch(recent.sort("time", "player"), "unmatched", 0.5)
    if len(unmatched := recent.filter("unmatched")["player"]):
        dates = recent["day"].sort()
        days = name_days(dates[0], dates[-1] + timedelta(1))
        share = f"{len(unmatched):,} of the {len(recent):,} purchases {days} are by"
        raise _unmatched("payments", share, unmatched, known)


def refuse_unmatched_portraits(logs: Logs, portrait: pl.LazyFrame, known: pl.Series) -> None:
    """Rows for absent players are usual. They are a fault if as many players lack a row."""
    if "day" in portrait.collect_schema():
        portrait = portrait.filter(within(logs.first_day, logs.until))
    players = portrait.select("player").unique().collect()
    unmatched = players.filter(~_among(known))["player"]
    lacking = len(known) - (len(players) - len(unmatched))
    if min(len(unmatched), lacking) >= max(_ENOUGH, 2 * _MOST_UNMATCHED * len(known)):
        share = f"{lacking:,} players have no row, while {len(unmatched):,} ids belong to"
        raise _unmatched("portrait", share, unmatched, known)


def _among(known: pl.Series) -> pl.Expr:
    return pl.col("player").is_in(known.implode())


def _unmatched(table: str, share: str, unmatched: pl.Series, known: pl.Series) -> Exception:
    return refusal(
        table,
        "ids",
        f"{share} players with no events, such as {unmatched.mode().min()!r}, where the ids of "
        f"`events` look like {known[len(known) // 2]!r}",
        f"Name the column with the same ids as `{table}.player`. Or: {_ALIASES.lower()}",
    )
