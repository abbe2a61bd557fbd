"""The history of nightly reruns, and which of tonight's changes are beyond noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from statistics import fmean, variance
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel
from scipy.special import stdtrit

from msdmt.evaluation.comparison import Comparison
from msdmt.evaluation.results import Outcome
from msdmt.files import atomic_write
from msdmt.forecast.metrics import METRICS
from msdmt.forecast.predictions import pooled

RECENT = 28
"""How many earlier nights tonight is compared with."""
FALSE_ALARMS = 0.01
"""The chance of any alert on an ordinary night."""
# The prior on the spread between nights: worth 8 nights, at 1.5 standard errors.
_PRIOR_NIGHTS, _PRIOR_SPREAD = 8, 1.5


def _auc_variance(auc: float, positive: np.ndarray, _: np.ndarray) -> float:
    """Hanley and McNeil's formula (1982)."""
    positives, negatives = int(positive.sum()), int((~positive).sum())
    pairs = (positives - 1) * (auc / (2 - auc) - auc**2)
    pairs += (negatives - 1) * (2 * auc**2 / (1 + auc) - auc**2)
    return (auc * (1 - auc) + pairs) / (positives * negatives)


def _log_rmse_variance(rmse: float, actual: np.ndarray, predicted: np.ndarray) -> float:
    """By the delta method."""
    errors = np.log1p(predicted) - np.log1p(actual)
    return np.var(errors**2) / len(errors) / max(4 * rmse**2, 1e-12)


WATCHED = {"auc": _auc_variance, "log_rmse": _log_rmse_variance}
"""Each metric with its sampling variance. RMSE in money would jump with every whale."""


class Score(BaseModel):
    method: str
    metric: str
    mean: float
    noise: float
    """The standard error of the mean, from the sample of players and from the seeds."""


class Night(BaseModel):
    """One game's scores on one night, as they are stored."""

    format_version: Literal[1] = 1
    finished: datetime
    cutoff: date
    players: int
    churners: int
    scores: list[Score]

    @classmethod
    def of(cls, game: Comparison, finished: datetime) -> Self:
        scores = [
            Score(method=o.method, metric=metric, mean=fmean(values), noise=_noise(o, metric))
            for o in game.outcomes
            for metric in WATCHED
            if not o.is_oracle and (values := o.values(metric))
        ]
        counts = {key: game.cohort[key] for key in ("players", "churners")}
        return cls(finished=finished, cutoff=game.cutoff, scores=scores, **counts)

    def repeats(self, other: "Night") -> bool:
        """Whether cutoff and scores are the same, but for rounding, which libraries change."""
        return self.cutoff == other.cutoff and self._rounded() == other._rounded()

    def _rounded(self) -> list[tuple[str, str, float]]:
        return [(score.method, score.metric, round(score.mean, 9)) for score in self.scores]

    def score(self, method: str, metric: str) -> Score | None:
        return next((s for s in self.scores if (s.method, s.metric) == (method, metric)), None)

    def mean(self, method: str, metric: str) -> float | None:
        return score.mean if (score := self.score(method, metric)) else None


@dataclass(frozen=True)
class Change:
    method: str
    metric: str
    tonight: float | None
    """None if it can no longer be measured."""
    earlier: float
    margin: float
    """The largest difference that noise explains."""

    @property
    def flagged(self) -> bool:
        return self.tonight is None or abs(self.tonight - self.earlier) > self.margin


@dataclass(frozen=True)
class NightlyComparison:
    """Tonight against the earlier nights of one game."""

    tonight: Night
    earlier: Sequence[Night]
    games: int = 1
    """How many games share the chance of a false alarm."""

    @property
    def is_repeat(self) -> bool:
        """The same logs again are no new evidence, and must not enter the history."""
        return bool(self.earlier) and self.tonight.repeats(self.earlier[-1])

    @property
    def changes(self) -> list[Change]:
        return _changes(self.tonight, self.earlier, self.games)

    @property
    def alerts(self) -> list[Change]:
        return [] if self.is_repeat else [change for change in self.changes if change.flagged]


def _changes(tonight: Night, earlier: Sequence[Night], games: int) -> list[Change]:
    """Each score against a t prediction interval from recent nights, Bonferroni-corrected."""
    found = []
    scores = {(s.method, s.metric): s for night in (*earlier[-1:], tonight) for s in night.scores}
    for key, score in scores.items():
        known = [each for night in earlier[-RECENT:] if (each := night.score(*key))]
        if not known:
            continue
        past, noise = [each.mean for each in known], fmean(each.noise for each in [*known, score])
        freedom = _PRIOR_NIGHTS + len(past) - 1
        squares = _PRIOR_NIGHTS * (_PRIOR_SPREAD * noise) ** 2 + np.var(past) * len(past)
        spread = np.sqrt(max(squares / freedom, noise**2) * (1 + 1 / len(past)))
        quantile = stdtrit(freedom, 1 - FALSE_ALARMS / (2 * len(scores) * games))
        found.append(Change(*key, tonight.mean(*key), fmean(past), float(quantile * spread)))
    return found


def load_nights(folder: Path) -> list[Night]:
    return [Night.model_validate_json(path.read_bytes()) for path in sorted(folder.glob("[0-9]*"))]


def save_night(night: Night, folder: Path) -> None:
    with atomic_write(folder / f"{night.finished:%Y%m%d-%H%M%S-%f}.json") as draft:
        draft.write_text(night.model_dump_json())


def _noise(outcome: Outcome, metric: str) -> float:
    values, task = outcome.values(metric), METRICS[metric].task
    tested = pooled(outcome.fits.values(), task.prediction)
    assert tested is not None  # or there would be no score
    players = tested.unique("player", keep="first", maintain_order=True)
    columns = (players[name].to_numpy() for name in (task.label, task.prediction))
    sampling = WATCHED[metric](fmean(values), *columns)
    seeds = variance(values) / len(values) if len(values) > 1 else sampling
    return float(np.sqrt(sampling + seeds))
