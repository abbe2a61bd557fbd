"""Stretches in which a daily count falls far below what the days before led one to expect."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

_SIGMAS, _SLOW_SIGMAS = 4.5, 3
"""How far out a fall must be, against the log's own ups and downs. Weeks give fewer chances."""
_BY_CHANCE = 3.5
SETTLED = 28
"""A lower level that has lasted this many days is the new normal."""
_SUDDEN = (1, 2, 3)
_SLOW = (7, 14, 28)
"""Days pooled to see a fall."""
_CLOSED = 0.1
_SURELY_SOME = 12
"""Where this many are expected, none is no chance."""


@dataclass(frozen=True)
class Shortfall:
    start: int
    stop: int
    expected: float
    missing: float

    @property
    def share(self) -> float:
        return self.missing / self.expected

    @property
    def days(self) -> int:
        return self.stop - self.start

    @property
    def span(self) -> slice:
        return slice(self.start, self.stop)


def shortfalls(
    counts: np.ndarray, least: float, exposure: np.ndarray | None = None
) -> Iterator[Shortfall]:
    """Falls of at least the share `least`. Counts are expected in proportion to `exposure`."""
    # A count of players drifts with the game. A rate is steadier, so it can be judged over weeks.
    memory, slowly = (5, max(least, 0.5)) if exposure is None else (14, least)
    exposure = np.ones(len(counts)) if exposure is None else exposure
    shape = exposure * weekly_pattern(counts, exposure)
    days = np.flatnonzero(shape > 0)
    counts, shape = counts[days].astype(np.float64), shape[days]
    silences = list(_silences(counts, shape))
    for start, stop, total in silences:
        yield Shortfall(int(days[start]), int(days[stop - 1]) + 1, total, total)
    # The other days are judged as if the silent ones had not been.
    heard = np.ones(len(days), bool)
    for start, stop, _ in silences:
        heard[start:stop] = False
    days, counts, shape = days[heard], counts[heard], shape[heard]
    if not len(days):
        return
    recent, usual = _level(counts, shape, memory), _level(counts, shape, SETTLED)
    onsets = [
        (day, span, lost)
        for span in (*_SUDDEN, *_SLOW)
        for day, lost in _falls(
            counts, shape, recent, usual, span, memory, least if span in _SUDDEN else slowly
        )
    ]
    done = 0
    for day, span, lost in sorted(onsets):
        if day >= done:
            expected = recent[day] * shape[day:]
            start, stop = _extent(counts[day:], expected, span, lost)
            while start and counts[day + start - 1] < (1 - least) * expected[start - 1]:
                start -= 1  # a fall may begin gently
            total, done = float(expected[start:stop].sum()), day + stop
            missing = total - float(counts[day + start : done].sum())
            yield Shortfall(int(days[day + start]), int(days[done - 1]) + 1, total, missing)


def _silences(counts: np.ndarray, shape: np.ndarray) -> Iterator[tuple[int, int, float]]:
    """The start, stop and expected count of each run of empty days amid days that are not."""
    edges = np.flatnonzero(np.diff(np.r_[False, counts == 0, False])).tolist()
    rate = counts / shape
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        # A median, which is zero where rows come in bursts, as with monthly billing.
        around = np.r_[rate[max(0, start - 14) : start], rate[stop : stop + 14]]
        expected = np.median(around) * shape[start:stop].sum() if len(around) >= 5 else 0
        if expected >= _SURELY_SOME:
            yield start, stop, float(expected)


def weekly_pattern(counts: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    """Each day's usual multiple of its week's mean: 0 on a weekday that is always closed."""
    if not exposure.any() or counts[exposure > 0].mean() < 3:  # too sparse to show one
        return np.ones(len(counts))
    rate = pl.Series(counts / np.where(exposure > 0, exposure, np.nan)).fill_nan(None)
    relative = (rate / rate.rolling_mean(7, min_samples=4, center=True)).fill_nan(None)
    weekday = pl.int_range(pl.len()) % 7
    # From under three weeks, one bad day would pass for a pattern. The higher median resists it.
    pattern = pl.when(pl.count("relative") >= 2).then(pl.quantile("relative", 0.5, "higher"))
    found = pl.DataFrame({"relative": relative}).select(pattern.over(weekday).fill_null(1))
    factors = found.to_series().to_numpy()
    return np.where(factors < _CLOSED, 0, factors)


def _level(counts: np.ndarray, shape: np.ndarray, days: int) -> np.ndarray:
    """The median rate over the `days` before each day."""
    rate = pl.Series(counts / shape)
    if np.median(counts) < 10:
        # A median of small counts is too coarse. A week's best day is left out: it may be a burst.
        others = np.arange(len(rate)).clip(1, 6)
        rate = (rate.rolling_sum(7, min_samples=2) - rate.rolling_max(7, min_samples=2)) / others
        rate = rate.clip(lower_bound=0)
    return rate.rolling_median(days, min_samples=5).shift().to_numpy()


def _falls(
    counts: np.ndarray,
    shape: np.ndarray,
    recent: np.ndarray,
    usual: np.ndarray,
    span: int,
    memory: int,
    least: float,
) -> list[tuple[int, float]]:
    """The days from which a surprising share of the next `span` days is missing, and that share."""
    seen, size = (_ahead(values, span) for values in (counts, shape))
    with np.errstate(divide="ignore", invalid="ignore"):
        lost = 1 - seen / (recent * size)
        # Square roots give a Poisson count a spread of a half, at any size. The level has one too.
        spread = 0.5 * np.sqrt(1 + span / np.arange(len(counts)).clip(1, memory))
        by_chance = np.sqrt(recent * size) - np.sqrt(seen) < _BY_CHANCE * spread
        after_a_peak = 1 - seen / (usual * size) < lost / 3
        rate = np.r_[np.full(5, np.nan), counts / shape]
        already_falling = 1 - (rate[3:-2] + rate[4:-1]) / (rate[:-5] + rate[1:-4]) > 0.75 * lost
    falls = (lost >= least) & ~(by_chance | after_a_peak | already_falling)
    if falls.any():
        falls &= _surprise(lost, span) > (_SIGMAS if span in _SUDDEN else _SLOW_SIGMAS)
    return [(day, float(lost[day])) for day in np.flatnonzero(falls).tolist()]


def _surprise(lost: np.ndarray, span: int) -> np.ndarray:
    """In robust standard deviations of the same measure on nearby days, less their trend."""
    values = pl.Series(lost).fill_nan(None)
    trend = values.rolling_median(15, min_samples=5).shift(span).fill_null(0)
    swings = (values - trend).abs()
    swing = swings.rolling_median(57, min_samples=1, center=True)
    if span in _SLOW:  # a long fall would fill the nearby days with its own swings
        swing = swings.rolling_median(112, min_samples=14).shift(span).fill_null(swing)
    return ((values - trend) / (1.48 * swing)).to_numpy()


def _ahead(values: np.ndarray, span: int) -> np.ndarray:
    """Sums over `span` days from each day on, cut short at the end."""
    totals = np.r_[0, values.cumsum()]
    return totals[np.minimum(np.arange(len(values)) + span, len(values))] - totals[:-1]


def _extent(counts: np.ndarray, expected: np.ndarray, span: int, lost: float) -> tuple[int, int]:
    """The stretch, starting within `span` days, whose days are nearer the fall than the level."""
    evidence = np.r_[0, (expected * (1 - lost / 2) - counts).cumsum()]
    start = int(evidence[: min(span, len(counts))].argmin())
    stop = start + 1 + int(evidence[start + 1 :].argmax())
    if counts[start:stop].sum() > _CLOSED * expected[start:stop].sum():
        stop = start + 1 + int(evidence[start + 1 : start + 1 + SETTLED].argmax())
    return start, stop
