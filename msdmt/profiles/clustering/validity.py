"""Cluster validity checks. An algorithm returns clusters even if the data has none."""

import numpy as np
from pydantic import BaseModel

from msdmt.profiles.clustering.algorithms import Partition, Solution, unexplained
from msdmt.profiles.clustering.scaling import SessionCounts, compress, project

NARROW = 1.25
"""A check passes narrowly below this multiple of its threshold."""


class ValidityCheck(BaseModel):
    name: str
    value: float | None
    """None if too few players have the several sessions that it needs."""
    threshold: float
    measures: str
    failing: str

    @property
    def narrow(self) -> bool:
        return self.value is not None and self.threshold <= self.value < NARROW * self.threshold

    @property
    def weakness(self) -> str | None:
        if self.value is None or self.value >= self.threshold:
            return None
        shown = min(self.value, self.threshold - 0.01)  # never rounded up to the limit
        return f"{self.failing} ({self.name} {shown:.2f}, below {self.threshold})"


def check_validity(
    counts: SessionCounts, axes: np.ndarray, partition: Partition, solution: Solution
) -> list[ValidityCheck]:
    rates = counts.rates()
    return [
        ValidityCheck(
            name="contrast",
            value=1 - unexplained(compress(rates), partition.label(project(rates, axes))),
            threshold=0.2,
            measures="The share of the differences between players that profiles account for",
            failing="their players play much alike",
        ),
        ValidityCheck(
            name="separation",
            value=solution.separation,
            threshold=0.25,
            measures="How much nearer players are to their own cluster than the next (silhouette)",
            failing="they overlap",
        ),
        ValidityCheck(
            name="stability",
            value=solution.stability,
            threshold=0.6,
            measures="Agreement with the clusters of random halves of the players (adjusted Rand)",
            failing="other samples of players give other clusters",
        ),
        ValidityCheck(
            name="repeatability",
            value=_repeatability(counts, axes, partition),
            threshold=0.4,
            measures="How often a player's odd and even sessions land in the same cluster, "
            "beyond what chance and session length give",
            failing="chance and session length largely decide where a player lands",
        ),
    ]


def _repeatability(counts: SessionCounts, axes: np.ndarray, partition: Partition) -> float | None:
    """Split-half agreement, corrected for chance: 0 with no styles, 1 if it is perfect."""
    agreements = []
    for game in (counts, counts.shuffled(np.random.default_rng(0))):
        if not (halves := game.halves()):
            return None
        one, other = (partition.label(project(half, axes)) for half in halves)
        agreements.append(float(np.mean(one == other)))
    real, chance = agreements
    return max(0.0, (real - chance) / (1 - chance)) if chance < 1 else 0.0
