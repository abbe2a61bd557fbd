"""Which method to use, and which sources help.

Validation players choose a method, and test players judge the choice.
"""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import polars as pl

from msdmt.evaluation.bootstrap import Resampled, influences, resample
from msdmt.forecast.metrics import METRICS
from msdmt.forecast.predictions import Interval, Predictions
from msdmt.model.tasks import TASKS, Task
from msdmt.settings import CONFIGS, read_yaml

Fits = Mapping[str, Sequence[Predictions]]
"""Per method, a fit for each seed."""
_MAX_SEEDS = 5  # with more, hardly a player would be left who is never tested
_RULES = read_yaml(CONFIGS / "verdict.yaml")


class Difference(NamedTuple):
    """One method's headline metric minus another's, on the test players."""

    task: Task
    interval: Interval

    @property
    def sign(self) -> int:
        """1 if the first is significantly better, -1 if it is significantly worse, else 0."""
        _, low, high = self.interval
        return ((low > 0) - (high < 0)) * METRICS[self.task.headline].direction


class Choice(NamedTuple):
    """The method to use for one task."""

    task: Task
    method: str | None
    """None if the validation players cannot rank the methods."""
    scores: dict[str, float]
    """Each method's headline metric on the test players."""
    rivals: dict[str, Difference]
    """The chosen method minus the best other method of each kind, in validation order."""


class SourceEffect(NamedTuple):
    """What a source of data adds to the other sources."""

    with_it: str
    without_it: str
    alone: str
    """The row that reads this source and no other."""
    differences: list[Difference]


class Verdict(NamedTuple):
    choices: list[Choice]
    """One for each task that the test players can measure."""
    sources: dict[str, SourceEffect]
    left_out: list[str]
    """Methods that lack some seeds."""

    @property
    def leaders(self) -> set[str]:
        """Each task's chosen method and its runner-up."""
        return {name for c in self.choices if c.method for name in [c.method, *c.rivals][:2]}


def judge(fits: Fits, given: str | None = None) -> Verdict:
    """A `given` method is judged in place of the one that validation players would choose."""
    seeds = max(map(len, fits.values()), default=0)
    whole = {name: own[:_MAX_SEEDS] for name, own in fits.items() if own and len(own) == seeds}
    validation = _shared_validation(whole)
    tests = {name: [fit.test for fit in own] for name, own in whole.items()}
    tested = {task: scores for task in TASKS.values() if (scores := resample(tests, task))}
    choices = [_choose(task, validation, scores, given) for task, scores in tested.items()]
    return Verdict(choices, dict(_effects(whole, tested)), [n for n in fits if n not in whole])


def kind_of(method: str) -> str:
    kinds = (kind for kind, names in _RULES["kinds"].items() if method in names)
    return next(kinds, _RULES["otherwise"])


def _choose(
    task: Task,
    validation: Mapping[str, list[pl.DataFrame]],
    tested: dict[str, Resampled],
    given: str | None,
) -> Choice:
    merit = {
        name: METRICS[task.headline].direction * fmean(seed.metric for seed in seeds)
        for name in tested
        if (seeds := influences(validation[name], task))
    }
    ranked = sorted(merit, key=lambda name: (name != given, -merit[name]))
    best_of_kind = {kind_of(name): name for name in reversed(ranked[1:])}
    rivals = {
        name: Difference(task, tested[ranked[0]].minus(tested[name]))
        for name in ranked
        if name in best_of_kind.values()
    }
    scores = {name: score.value for name, score in tested.items()}
    return Choice(task, next(iter(ranked), None), scores, rivals)


def _effects(
    fits: Fits, tested: dict[Task, dict[str, Resampled]]
) -> Iterator[tuple[str, SourceEffect]]:
    for name, source in _RULES["sources"].items():
        present = [(a, b) for a, b in source["pairs"] if a in fits and b in fits]
        # In a game with no relations, the full model and the one with no graph are the same.
        pairs = [(a, b) for a, b in present if fits[a][0].sources != fits[b][0].sources]
        for with_it, without_it in pairs[:1]:
            if differences := [
                Difference(task, scores[with_it].minus(scores[without_it]))
                for task, scores in tested.items()
                if with_it in scores and without_it in scores
            ]:
                yield name, SourceEffect(with_it, without_it, source["alone"], differences)


def _shared_validation(fits: Fits) -> dict[str, list[pl.DataFrame]]:
    """Each seed's validation players whom all methods have, at the newest cutoff of each.

    In a split by players, one seed tests some players who validate in another. They are left out,
    so that no test player influences the choice.
    """
    shared: dict[str, list[pl.DataFrame]] = {name: [] for name in fits}
    tested = {player for fit in next(iter(fits.values()), []) for player in fit.test["player"]}
    for seed in zip(*fits.values(), strict=True):
        tables = [fit.validation.unique("player", keep="first") for fit in seed]
        common = set.intersection(*(set(table["player"].to_list()) for table in tables))
        if common.isdisjoint(seed[0].test["player"].to_list()):  # else the split is by time
            common -= tested
        ids = pl.Series(list(common), dtype=pl.String).implode()
        for name, table in zip(fits, tables, strict=True):
            shared[name].append(table.filter(pl.col("player").is_in(ids)).sort("player"))
    return shared
