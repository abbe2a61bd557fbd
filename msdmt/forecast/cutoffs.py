"""Which cutoffs a row trains on."""

import math
from datetime import date

import polars as pl

from msdmt.data.cutoffs import usable_cutoffs
from msdmt.data.days import before
from msdmt.data.logs import Logs

# A large game learns as much from fewer cutoffs. These bound its time and memory.
_MOST_ROWS = 150_000
_MOST_EVENTS = 160_000_000
_LEAST_OBSERVED = 0.4


def training_cutoffs(logs: Logs, newest: date, most: int, history: bool) -> list[date]:
    """Up to `most` cutoffs from `newest` back, a label window apart or closer if days are few.

    History features are rates, so for them part of an observation window will do.
    """
    windows = logs.game.windows
    observed = math.ceil(_LEAST_OBSERVED * windows.observe) if history else None
    days = [day for day in reversed(usable_cutoffs(logs, observed)) if day <= newest]
    if history:
        most = min(most, max(2, _affordable(logs, newest)))
    stride = min(windows.label, max(1, round((len(days) - 1) / max(1, most - 1))))
    if stride % 7 == 0 and most >= 7:
        stride -= 1  # a model that scores every day must have seen every weekday
    return days[::stride][:most]


def _affordable(logs: Logs, cutoff: date) -> int:
    windows = logs.game.windows
    recent = logs.daily.filter(before(cutoff, windows.observe))
    current = pl.col("player").filter(before(cutoff, windows.cohort))
    rows, events = recent.select(current.n_unique(), pl.col("events").sum()).collect().row(0)
    return min(_MOST_ROWS // max(1, rows), _MOST_EVENTS // max(1, events))
