"""Portrait columns that know the future, such as today's total written on every past row.

An honest column foretells a player's future little better than their past does. So each is judged
by its partial rank correlation with what the player did later, given what they had done so far.
"""

from collections.abc import Iterator
from datetime import timedelta
from itertools import compress

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from msdmt.data.audit.findings import Findings, if_real
from msdmt.data.logs import Logs

LEAK = 0.75
LEAK_AUC, SUSPECT_AUC = 0.995, 0.98
_EXACT = 0.95
_SAMPLE_ROWS = 10_000
_ENOUGH_PLAYERS = 50
_ENOUGH_ROWS_EACH_WAY = 20


@threadpool_limits.wrap(1, "blas")  # on matrices this small, more threads only spin
def find_leaks(logs: Logs, portrait: pl.LazyFrame, findings: Findings) -> None:
    share = min(1, _SAMPLE_ROWS / max(logs.contents.rows["portrait"], 1))
    sampled = pl.col("player").hash() % 1_000_000 < share * 1_000_000
    history, past, future = _history(logs, logs.daily.filter(sampled).collect())
    # Positions stand in for the user's names, which Polars could read as patterns.
    slots = {name: f"f{number}" for number, name in enumerate(logs.portrait_features)}
    portrait = portrait.rename(slots).filter(sampled)
    keys = [key for key in ("player", "day") if key in portrait.collect_schema()]
    table = history.join(portrait.collect(), keys).sort("player", "day")
    found, suspects = findings.leaks, dict[str, str]()
    # A veteran's totals are mostly from before the log, so they show far better in newcomers.
    for part in (table, table.filter("newcomer")):
        if part["player"].n_unique() < _ENOUGH_PLAYERS:
            continue
        outcomes = [name for name in future if _varies(part[name])]
        if not outcomes:
            continue
        own, earlier = _ranks(part, [*slots.values()]), _ranks(part, past)
        known = np.c_[earlier, np.ones(len(part))]
        columns, later = (_unexplained(ranks, known) for ranks in (own, _ranks(part, outcomes)))
        for name, strengths in zip(slots, np.abs(columns.T @ later), strict=True):
            if strengths.max() > LEAK:
                found.setdefault(name, outcomes[strengths.argmax()])
        # A correlation understates how well a rare label is foretold.
        for label in (name for name in ("churn", "paying") if name in outcomes):
            honest = _separation(earlier, part[label]).max()
            for name, best in zip(slots, _separation(own, part[label]), strict=True):
                if best >= SUSPECT_AUC and 1 - best < (1 - honest) / 4:
                    (found if best >= LEAK_AUC else suspects).setdefault(name, label)
    for slot, what in _graded_by_outcome(table, [*slots.values()]):
        found.setdefault(logs.portrait_features[int(slot[1:])], what)
    left_out = [
        f"The portrait column {name!r} is left out, since it foretells each player's {what} far "
        f"better than their past does, as if written later. {if_real('portrait', 'leaks')}"
        for name, what in found.items()
    ]
    findings.notes += left_out
    findings.warnings += left_out + [
        f"The portrait column {name!r} alone predicts {what} with an AUC over {SUSPECT_AUC}. "
        "Unless it was known on each row's day, leave it out of `portrait.columns`."
        for name, what in suspects.items()
        if name not in found
    ]


def _graded_by_outcome(table: pl.DataFrame, names: list[str]) -> Iterator[tuple[str, str]]:
    """Columns that never change and that rank the players just as some final total does.

    A flag or a tier has too few values to correlate strongly, however exactly it is derived.
    """
    player = pl.col("player")
    again = player.eq_missing(player.shift())
    changes = table.select(
        (again & pl.col(n).ne_missing(pl.col(n).shift())).any().alias(n) for n in names
    )
    players = table.filter(~again).sample(fraction=1, shuffle=True, seed=0)
    fixed = [name for name in names if not changes[name].item()]
    if len(players) < _ENOUGH_PLAYERS or not (fixed := [n for n in fixed if _varies(players[n])]):
        return

    def in_order_of(column: str) -> np.ndarray:
        ranks = _ranks(players.sort(column, maintain_order=True), fixed)
        ranks -= ranks.mean(axis=0)
        ordered = np.sort(ranks, axis=0)
        rising, falling = ((ranks * each).sum(axis=0) for each in (ordered, ordered[::-1]))
        return np.maximum(rising, falling) > _EXACT * (ranks**2).sum(axis=0)

    # Where most players stay one day, an install date is also in the order of their last.
    unexplained = ~in_order_of("first day")
    for outcome in ("last active day", "total events", "total active days", "total spend"):
        yield from ((name, outcome) for name in compress(fixed, in_order_of(outcome) & unexplained))


def _separation(ranks: np.ndarray, label: pl.Series) -> np.ndarray:
    """Each column's AUC for a yes-or-no label, in whichever direction is better."""
    positive = label.to_numpy() > 0
    return 0.5 + np.abs(ranks[positive].mean(axis=0) - ranks[~positive].mean(axis=0))


def _history(logs: Logs, daily: pl.DataFrame) -> tuple[pl.DataFrame, list[str], list[str]]:
    """A row per player and active day, and the names of its columns on the past and the future."""
    label = logs.game.windows.label
    day, period = pl.col("day"), f"{label}d"
    daily = daily.with_columns(days=pl.lit(1), start=day.min().over("player"))
    past = {"today": day.to_physical(), "first day": pl.col("start").to_physical()}
    future = {
        "last active day": day.max().to_physical(),
        "next active day": (day.shift(-1) - day).dt.total_days().fill_null(10_000),
    }
    for name, words in {"days": "active days", "events": "events", "spend": "spend"}.items():
        column = pl.col(name)
        total = column.cum_sum()
        soon = total.gather(day.search_sorted(day + timedelta(label), "right") - 1) - total
        past |= {
            f"{words} today": column,
            f"{words} lately": column.rolling_sum_by("day", period),
            f"{words} so far": total,
        }
        future |= {
            f"{words} in the next {label} days": soon,
            f"later {words}": column.sum() - total,
            f"total {words}": column.sum(),
            f"{words} on the next active day": column.shift(-1).fill_null(0),
        }
    future |= {
        "churn": future[f"active days in the next {label} days"] == 0,
        "paying": future[f"spend in the next {label} days"] > 1e-6,
        "leaving for good": day.max() < logs.until - timedelta(label),
    }
    table = daily.select(
        "player",
        "day",
        newcomer=pl.col("start") >= logs.first_day + timedelta(label),
        **{n: e.cast(pl.Float64).round(4).over("player") for n, e in (past | future).items()},
    )
    return table.filter(day < logs.until - timedelta(label)), list(past), list(future)


def _varies(outcome: pl.Series) -> bool:
    return outcome.ne_missing(outcome.mode()[0]).sum() >= _ENOUGH_ROWS_EACH_WAY


def _ranks(table: pl.DataFrame, names: list[str]) -> np.ndarray:
    """An unknown value ranks lowest, since being unknown can leak too."""
    ranks = table.select(pl.col(names).fill_null(-np.inf).rank() / len(table))
    return ranks.to_numpy().astype(np.float64)


def _unexplained(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """What regression on `known` leaves of each column, at length 1, or 0 if next to nothing."""
    rest = values - known @ np.linalg.lstsq(known.T @ known, known.T @ values)[0]
    length, whole = (np.linalg.norm(each, axis=0) for each in (rest, values - values.mean(axis=0)))
    return rest / np.where(length > np.maximum(0.1 * whole, 1e-6), length, np.inf)
