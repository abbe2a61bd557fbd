"""Which cutoffs a forecast may learn from."""

import math
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

import polars as pl

from msdmt.data.cutoffs import labelled_cutoff, usable_cutoffs
from msdmt.data.days import before
from msdmt.data.logs import Logs
from msdmt.data.splits import Split

MOST_CUTOFFS = 12
# A large game learns as much from fewer cutoffs. These bound its time and memory.
_MOST_ROWS = 150_000
_MOST_EVENTS = 160_000_000
_LEAST_OBSERVED = 0.4


def training_cutoffs(logs: Logs, cutoff: date, most: int) -> list[date]:
    """Up to `most` cutoffs with whole windows whose labels end by `cutoff`, newest first."""
    label = logs.game.windows.label
    return _spread(usable_cutoffs(logs), cutoff - timedelta(label), most, label)


@dataclass(frozen=True)
class Trial:
    """Where our own methods train, newest first, and where they are tested."""

    cutoff: date
    split: Split
    training: list[date]

    @classmethod
    def of(cls, logs: Logs, cutoff: date, split: Split, most: int = MOST_CUTOFFS) -> Self:
        """`training` is empty if the logs are too short for a split by time."""
        if split.by == "players":
            return cls(cutoff, split, _learning_cutoffs(logs, cutoff, most) or [cutoff])
        newest = cutoff - timedelta(logs.game.windows.label)
        return cls(cutoff, split, _learning_cutoffs(logs, newest, most))

    @property
    def cutoffs(self) -> list[date]:
        return sorted({self.cutoff, *self.training})


@dataclass(frozen=True)
class Plan:
    """What `train` does: a backtest, then a fit on the newest labels."""

    backtest: Trial
    training: list[date]

    @classmethod
    def of(cls, logs: Logs, cutoff: date | None, split: Split, most: int = MOST_CUTOFFS) -> Self:
        """`split` lends its seeds. The backtest is in time if the logs are long enough."""
        cutoff = labelled_cutoff(logs, cutoff)
        by_time, by_players = (
            Trial.of(logs, cutoff, split.model_copy(update={"by": by}), most)
            for by in ("time", "players")
        )
        return cls(by_time if by_time.training else by_players, by_players.training)

    @property
    def cutoffs(self) -> list[date]:
        return sorted({*self.backtest.cutoffs, *self.training})


def _learning_cutoffs(logs: Logs, newest: date, most: int) -> list[date]:
    """Our features are rates, so a cutoff with part of an observation window will do."""
    windows = logs.game.windows
    known = usable_cutoffs(logs, observed=math.ceil(_LEAST_OBSERVED * windows.observe))
    recent = logs.daily.filter(before(newest, windows.observe))
    current = pl.col("player").filter(before(newest, windows.cohort))
    rows, events = recent.select(current.n_unique(), pl.col("events").sum()).collect().row(0)
    affordable = min(_MOST_ROWS // max(1, rows), _MOST_EVENTS // max(1, events))
    return _spread(known, newest, min(most, max(2, affordable)), windows.label)


def _spread(days: list[date], newest: date, most: int, label: int) -> list[date]:
    """A label window apart, or closer when there are too few days to hold `most` so."""
    days = sorted((day for day in days if day <= newest), reverse=True)
    stride = min(label, max(1, round((len(days) - 1) / max(1, most - 1))))
    if stride % 7 == 0 and most >= 7:
        stride -= 1  # a model that scores every day must have seen every weekday
    return days[::stride][:most]
