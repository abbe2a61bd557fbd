"""The first stage: a period's sessions, and every frequent pattern with its entropy."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from scipy.special import entr

from msdmt.data.logs import Logs
from msdmt.errors import InputError
from msdmt.patterns.counting import count_in_parts
from msdmt.patterns.mining import mine
from msdmt.patterns.sequences import ARROW, Pattern
from msdmt.profiles.activities import read_sessions
from msdmt.profiles.sessions import Sessions
from msdmt.profiles.settings import PeriodSettings

# Times per session. The first bin is wide, so that chance occurrences add no entropy.
BIN_EDGES = 0.5 * 2.0 ** np.arange(8)


@dataclass(frozen=True)
class Catalogue:
    period: PeriodSettings
    sessions: Sessions
    patterns: pl.DataFrame
    """pattern, length, support, entropy; best first."""

    def save(self, folder: Path) -> None:
        (folder / "period.json").write_text(self.period.model_dump_json(), "utf-8")
        self.sessions.save(folder)
        self.patterns.write_parquet(folder / "patterns.parquet")

    @classmethod
    def load(cls, folder: Path) -> Self:
        period = PeriodSettings.model_validate_json((folder / "period.json").read_bytes())
        patterns = pl.read_parquet(folder / "patterns.parquet", glob=False)
        return cls(period, Sessions.load(folder), patterns)


def mine_period(logs: Logs, period: PeriodSettings) -> Catalogue:
    sessions = read_sessions(logs, period.activities, *_days(logs, period))
    supports = mine(sessions.sequences, period.mining)
    patterns = pl.DataFrame(
        {
            "pattern": pl.Series([ARROW.join(pattern) for pattern in supports], dtype=pl.String),
            "length": pl.Series([len(pattern) for pattern in supports], dtype=pl.Int64),
            "support": pl.Series(list(supports.values()), dtype=pl.Int64),
            "entropy": entropies(sessions, list(supports), period.mining.gap),
        }
    )
    ranked = patterns.sort("entropy", "support", "pattern", descending=[True, True, False])
    return Catalogue(period, sessions, ranked)


def entropies(sessions: Sessions, patterns: list[Pattern], gap: int) -> np.ndarray:
    """In bits, of regular players' binned rates."""
    regulars = sessions.sequences.take(sessions.regulars())
    bins = len(BIN_EDGES) + 1
    players = np.zeros((len(patterns), bins), np.int64)
    for rows, counts in count_in_parts(regulars, patterns, gap):
        n_sequences = regulars.n_sequences[rows]
        row, column = np.nonzero(counts >= BIN_EDGES[0] * n_sequences[:, None])
        cells = column * bins + np.digitize(counts[row, column] / n_sequences[row], BIN_EDGES)
        players += np.bincount(cells, minlength=players.size).reshape(players.shape)
    players[:, 0] = len(regulars.n_sequences) - players.sum(axis=1)
    return np.round(entr(players / len(regulars.n_sequences)).sum(axis=1) / np.log(2), 6)


def _days(logs: Logs, period: PeriodSettings) -> tuple[date, date]:
    last = logs.until - timedelta(1)
    first, to = max(period.from_ or date.min, logs.first_day), min(period.to or last, last)
    if to < first:
        raise InputError(
            f"The period is outside the logs, which run from {logs.first_day} to {last}. "
            "Change `from` and `to`."
        )
    return first, to + timedelta(1)
