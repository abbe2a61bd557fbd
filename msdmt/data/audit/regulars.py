"""Whether the regular players of one day come back as usual.

Nearly all of them do within days, in good times and bad, so this shows a far smaller outage than a
count of players can. A holiday delays their return. An outage takes the same share from each day.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from msdmt.data.audit.shortfalls import SETTLED, Shortfall
from msdmt.data.audit.summary import Days

_ENOUGH = 100
_BY_CHANCE = 4
_LEAST = 0.06
_RELIABLE = 0.7
"""Where fewer usually come back, a holiday too takes the same share from each day."""
_HORIZONS = (3, 4, 5)
"""Days for which the regulars are waited for."""


class Regulars:
    def __init__(self, days: Days) -> None:
        # Row n is about those who played on the day before day n.
        waits = np.vstack([np.zeros(SETTLED + 1), days.waits[:-1]])
        self._days, self._size = days, waits.sum(axis=1)
        self._back = waits[:, :-1].cumsum(axis=1) / self._size.clip(1)[:, None]

    def _usual(self, day: int) -> np.ndarray:
        """The share back within 1, 2, ... days: on this weekday, or any if that is lower."""
        earlier = np.arange(max(0, day - SETTLED), day)
        earlier = earlier[self._size[earlier] >= _ENOUGH]
        if len(earlier) < 7 or self._size[day] < _ENOUGH:
            return np.full(SETTLED, np.nan)
        usual = np.median(self._back[earlier], axis=0)
        alike = self._back[earlier[(day - earlier) % 7 == 0]]
        return np.minimum(usual, alike.max(axis=0)) if len(alike) else usual

    def missing(self, day: int) -> np.ndarray:
        """The share of the usual returns that is missing after 1, 2, ... days, or NaN."""
        return (1 - self._back[day] / self._usual(day).clip(0.01))[: len(self._days) - day]

    def vanishings(self) -> Iterator[Shortfall]:
        """Stretches for which some regulars are gone, while the others play as usual."""
        done = 0
        for day, horizon in self._suspects():
            missing, usual = self.missing(day), self._usual(day).clip(0.01)
            # Where next to nobody leaves, a handful who do would seem beyond chance.
            chance = np.sqrt((1 / usual.clip(max=0.94) - 1) / self._size[day])
            share, least = missing[horizon - 1], max(_LEAST, _BY_CHANCE * chance[horizon - 1])
            even = missing[0] < 1.25 * share + chance[0] and usual[horizon - 1] > _RELIABLE
            if day >= done and even and share > least:
                # It lasts until half of them are back.
                done = day + horizon + int(np.r_[missing[horizon:] < share / 2, True].argmax())
                yield Shortfall(day, done, expected=1, missing=float(share))

    def _suspects(self) -> list[tuple[int, int]]:
        """The days and horizons at which fewer come back than the log's own swings explain."""
        found = []
        for horizon in _HORIZONS:
            back = self._back[: max(0, len(self._days) - horizon + 1), horizon - 1]
            shares = pl.Series(np.where(self._size[: len(back)] >= _ENOUGH, back, np.nan))
            shares = shares.fill_nan(None)
            fall = shares.rolling_median(14, min_samples=4).shift() - shares
            swing = 1.48 * fall.abs().rolling_median(57, min_samples=5, center=True)
            # The days just before an outage lose their later returns, so it starts at the worst.
            worst = fall == fall.rolling_max(2 * horizon - 1, min_samples=1, center=True)
            found += [(day, horizon) for day in (worst & (fall > _BY_CHANCE * swing)).arg_true()]
        return sorted(found)
