"""Whether clusters are real. Any method returns some, whatever it is given."""

import numpy as np
from pydantic import BaseModel

from msdmt.profiles.clustering import Partition, Trial, unexplained
from msdmt.profiles.scaling import Habits, compress, place


class Check(BaseModel):
    name: str
    value: float | None
    """None if it needs several sessions a player, and there are not."""
    least: float
    measures: str
    failing: str

    @property
    def weakness(self) -> str | None:
        if self.value is None or self.value >= self.least:
            return None
        shown = min(self.value, self.least - 0.01)  # never rounded up to the limit
        return f"{self.failing} ({self.name} {shown:.2f}, below {self.least})"


def judge(habits: Habits, axes: np.ndarray, partition: Partition, trial: Trial) -> list[Check]:
    rates = habits.rates()
    return [
        Check(
            name="contrast",
            value=1 - unexplained(compress(rates), partition.label(place(rates, axes))),
            least=0.2,
            measures="The share of the differences between players that profiles account for",
            failing="their players play much alike",
        ),
        Check(
            name="separation",
            value=trial.separation,
            least=0.25,
            measures="How much nearer players are to their own cluster than the next (silhouette)",
            failing="they run into each other",
        ),
        Check(
            name="stability",
            value=trial.stability,
            least=0.6,
            measures="Agreement with the clusters of random halves of the players (adjusted Rand)",
            failing="other samples of players give other clusters",
        ),
        Check(
            name="repeatability",
            value=_repeatability(habits, axes, partition),
            least=0.4,
            measures="How often a player's odd and even sessions land in the same cluster, "
            "beyond what luck and session length give",
            failing="luck and session length largely decide where a player lands",
        ),
    ]


def _repeatability(habits: Habits, axes: np.ndarray, partition: Partition) -> float | None:
    """How often a player's two halves land together: 0 as in a game with no styles, 1 always."""
    agreements = []
    for game in (habits, habits.shuffled(np.random.default_rng(0))):
        if not (halves := game.halves()):
            return None
        one, other = (partition.label(place(half, axes)) for half in halves)
        agreements.append(float(np.mean(one == other)))
    real, chance = agreements
    return max(0.0, (real - chance) / (1 - chance)) if chance < 1 else 0.0
