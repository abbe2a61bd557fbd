"""The patterns that come before an outcome, among players who played equally much.

Busy players show every pattern and rarely leave, so a plain comparison would call every pattern
a good sign. Players are compared within bands of the number and length of their sessions, by
Mantel and Haenszel's risk ratio.
"""

import numpy as np
import polars as pl
from scipy import stats

from msdmt.patterns.counting import count_in_parts
from msdmt.patterns.mining import commonest
from msdmt.patterns.sequences import ARROW, Sequences

CANDIDATES = 500
SESSION_BANDS, LENGTH_BANDS = 12, 3
BANDS = SESSION_BANDS * LENGTH_BANDS
OFTEN = 2
"""To show a pattern is to have it at least this many times as often, per step, as everyone."""
FEWEST_PLAYERS = 20


def find_precursors(sequences: Sequences, outcomes: pl.Series) -> pl.DataFrame:
    """pattern, players (who show it), share (of them with the outcome), ratio, low, high.

    Most significant first. The intervals hold for all the rows at once. `outcomes` has a flag
    for each player, or null to leave them out.
    """
    sequences = sequences.take(outcomes.is_not_null().to_numpy())
    outcome = outcomes.drop_nulls().to_numpy()
    patterns = commonest(sequences, np.ones(len(outcome), bool), CANDIDATES, max_length=3)
    band = _bands(sequences.n_sequences, SESSION_BANDS) * LENGTH_BANDS
    band += _bands(sequences.sizes / sequences.n_sequences, LENGTH_BANDS)
    cell = 2 * band + outcome
    totals = sum(counts.sum(axis=0) for _, counts in count_in_parts(sequences, patterns))
    usual = totals / max(len(sequences.steps), 1)
    showing = np.zeros((2 * BANDS, len(patterns)))
    for rows, counts in count_in_parts(sequences, patterns):
        often = counts >= OFTEN * usual * sequences.sizes[rows, None]
        showing += np.eye(2 * BANDS, dtype=np.float32)[cell[rows]].T @ often
    others = np.bincount(cell, minlength=2 * BANDS)[:, None] - showing

    # By band and pattern: players with the outcome, and all players, on each side.
    a, n = showing[1::2], showing[::2] + showing[1::2]
    c, m = others[1::2], others[::2] + others[1::2]
    total = np.maximum(n + m, 1)
    over, under = (a * m / total).sum(axis=0), (c * n / total).sum(axis=0)
    spread = ((n * m * (a + c) - a * c * total) / total**2).sum(axis=0)  # Greenland and Robins
    table = pl.DataFrame(
        {
            "pattern": pl.Series([ARROW.join(pattern) for pattern in patterns], dtype=pl.String),
            "players": n.sum(axis=0).astype(int),
            "share": a.sum(axis=0) / np.maximum(n.sum(axis=0), 1),
            "over": over,
            "under": under,
            "spread": spread,
        }
    ).filter(np.minimum(n.sum(axis=0), m.sum(axis=0)) >= FEWEST_PLAYERS)
    table = table.filter(pl.col("over") + pl.col("under") > 0)
    return _with_intervals(table)


def significant(tested: pl.DataFrame) -> pl.DataFrame:
    """The rows of `find_precursors` whose interval excludes a risk ratio of 1."""
    return tested.filter((pl.col("low") > 1) | (pl.col("high") < 1))


def strongest(tested: pl.DataFrame, most: int) -> pl.DataFrame:
    """Up to `most` significant patterns that raise the risk, then as many that lower it.

    One that contains an earlier one, or is part of it, is skipped. If none is significant, the
    three that come nearest are considered.
    """
    rows = found if len(found := significant(tested)) else tested.head(3)
    raising: dict[int, str] = {}
    lowering: dict[int, str] = {}
    for row, (pattern, ratio) in enumerate(rows.select("pattern", "ratio").iter_rows()):
        kept, whole = raising if ratio > 1 else lowering, f"{ARROW}{pattern}{ARROW}"
        if len(kept) < most and not any(whole in old or old in whole for old in kept.values()):
            kept[row] = whole
    return rows[[*raising, *lowering]]


def _bands(values: np.ndarray, bands: int) -> np.ndarray:
    return stats.rankdata(values, "min").astype(int) * bands // (len(values) + 1)


def _with_intervals(table: pl.DataFrame) -> pl.DataFrame:
    """Bonferroni intervals. A group with no outcome gets a continuity correction of 0.5."""
    empty = 0.5 * (pl.min_horizontal("over", "under") == 0)
    over, under = pl.col("over") + empty, pl.col("under") + empty
    z = float(stats.norm.isf(0.025 / max(len(table), 1)))
    margin = (z * ((pl.col("spread") + empty) / (over * under)).sqrt()).exp()
    ratio = over / under
    return table.select(
        "pattern", "players", "share", ratio=ratio, low=ratio / margin, high=ratio * margin
    ).sort(pl.min_horizontal(1 / pl.col("low"), "high"), "pattern")
