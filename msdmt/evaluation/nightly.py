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

from msdmt.evaluation.comparison import CEILING, Comparison
from msdmt.evaluation.results import Outcome
from msdmt.files import atomic_write
from msdmt.forecast.predictions import pooled

# Each with the prediction that it scores. RMSE in money would jump with every whale.
WATCHED = {"auc": "churn_probability", "log_rmse": "expected_payment"}
RECENT = 28
FALSE_ALARMS = 0.01
"""The chance of any alert on an ordinary night."""
# Until there is a history, nights are taken to vary as 8 would whose spread is this many
# sampling errors.
_PRIOR_NIGHTS, _PRIOR_SPREAD = 8, 1.5


class Score(BaseModel):
    method: str
    metric: str
    mean: float
    noise: float
    """The standard error of the mean, from the sample of players and from the seeds."""


class Night(BaseModel):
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
            if o.table != CEILING and (values := o.values(metric))
        ]
        counts = {key: game.cohort[key] for key in ("players", "churners")}
        return cls(finished=finished, cutoff=game.cutoff, scores=scores, **counts)

    def repeats(self, other: "Night") -> bool:
        return (self.cutoff, self.scores) == (other.cutoff, other.scores)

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


def changes(tonight: Night, earlier: Sequence[Night], games: int = 1) -> list[Change]:
    """Each score against a prediction interval from recent nights, shared out over all scores."""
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
    values = outcome.values(metric)
    tested = pooled(outcome.fits.values(), WATCHED[metric])
    assert tested is not None  # or there would be no score
    everyone = tested.unique("player", keep="first", maintain_order=True)
    score = fmean(values)
    if metric == "auc":  # Hanley and McNeil, 1982
        churners = int(everyone["churned"].sum())
        stayers = len(everyone) - churners
        pairs = (churners - 1) * (score / (2 - score) - score**2)
        pairs += (stayers - 1) * (2 * score**2 / (1 + score) - score**2)
        sampling = (score * (1 - score) + pairs) / (churners * stayers)
    else:
        errors = (everyone["expected_payment"].log1p() - everyone["payment"].log1p()).to_numpy()
        sampling = np.var(errors**2) / len(errors) / max(4 * score**2, 1e-12)
    seeds = variance(values) / len(values) if len(values) > 1 else sampling
    return float(np.sqrt(sampling + seeds))
