"""Metrics by segment of the test players."""

from collections.abc import Iterator, Sequence
from statistics import fmean

import polars as pl

from msdmt.evaluation.verdict import Fits
from msdmt.forecast.metrics import METRICS, measure_table

_SEGMENTS = {"newcomer": ("Newcomers", "Veterans"), "past_payer": ("Past payers", "Never paid")}


def segment_scores(
    fits: Fits, methods: Sequence[str]
) -> Iterator[tuple[str, str, float, dict[str, float]]]:
    """For each segment and each of `methods`: the number of players and the metrics.

    Both are means over seeds. Any method in `fits` may say who is in which segment.
    """
    segments = {"Everyone": pl.lit(True)}
    if marked := [fit.test for own in fits.values() for fit in own if "newcomer" in fit.test]:
        known = pl.concat(t.select("player", *_SEGMENTS) for t in marked)
        known = known.unique("player", keep="first")
        for column, (inside, outside) in _SEGMENTS.items():
            if known[column].any():
                member = pl.col("player").is_in(known.filter(column)["player"].implode())
                segments |= {inside: member, outside: ~member}
    for segment, member in segments.items():
        for method in methods:
            parts = [fit.test.filter(member) for fit in fits[method]]
            seeds = [measure_table(part) for part in parts]
            means = {m: fmean(own) for m in METRICS if (own := [s[m] for s in seeds if m in s])}
            if players := fmean(map(len, parts)):
                yield segment, method, players, means
