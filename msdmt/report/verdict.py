"""The verdict in words: which method to use, and which sources help."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from msdmt.evaluation.bootstrap import (
    RESAMPLES,
    Interval,
    Resampled,
    Terms,
    auc_terms,
    resample,
    squared_error_terms,
)
from msdmt.forecast.predictions import Predictions
from msdmt.report.numbers import money
from msdmt.report.page import Block, Bullets, Text
from msdmt.settings import CONFIGS, Settings, parse, read_yaml

Fits = Mapping[str, Sequence[Predictions]]
_SEEDS = 5  # with more, hardly a player would be left who is never tested
_NOTHING = "adds nothing measurable"


class _Source(Settings):
    alone: str
    pairs: list[tuple[str, str]]


class _Rules(Settings):
    kinds: dict[str, list[str]]
    otherwise: str
    sources: dict[str, _Source]

    def kind(self, method: str) -> str:
        return next((kind for kind, names in self.kinds.items() if method in names), self.otherwise)


@dataclass(frozen=True)
class _Task:
    name: str
    metric: str
    terms: Callable[[pl.DataFrame], Terms | None]
    is_error: bool

    def tested(self, fits: Fits) -> dict[str, Resampled]:
        scores = resample({name: [f.test for f in own] for name, own in fits.items()}, self.terms)
        return {name: score.root() if self.is_error else score for name, score in scores.items()}

    def ranked(self, validation: Mapping[str, list[pl.DataFrame]]) -> list[str]:
        """Methods by their validation score, best first."""
        scores = {
            name: np.mean(found)
            for name, tables in validation.items()
            if (found := [terms[0] for table in tables if (terms := self.terms(table))])
        }
        return sorted(scores, key=scores.__getitem__, reverse=not self.is_error)

    def lead(self, gap: Interval) -> int:
        """1 if the first is clearly better, -1 if clearly worse, else 0."""
        return ((gap.low > 0) - (gap.high < 0)) * (-1 if self.is_error else 1)

    def number(self, value: float, sign: str = "") -> str:
        return money(value, sign) if self.is_error else f"{value:{sign}.3f}"

    def gap(self, gap: Interval) -> str:
        value, low, high = (self.number(each, "+") for each in gap)
        return f"{self.metric} {value}, interval {low} to {high}"


_TASKS = (
    _Task("churn", "AUC", auc_terms, is_error=False),
    _Task("payment", "RMSE", squared_error_terms, is_error=True),
)


def verdict(game: str, fits: Fits, given: str | None = None) -> list[Block]:
    """`fits` holds a fit per seed for any of the methods and ablations.

    A `given` method is judged in place of the one that validation players would choose.
    """
    seeds = max(map(len, fits.values()), default=0)
    whole = {name: own[:_SEEDS] for name, own in fits.items() if own and len(own) == seeds}
    validation = _shared_validation(whole)
    scores = {task: task.tested(whole) for task in _TASKS}
    blocks: list[Block] = []
    for task, tested in scores.items():
        if ranked := [name for name in task.ranked(validation) if name in tested]:
            blocks += _choice(game, task, ranked, tested, given if given in ranked else None)
        elif tested:
            blocks.append(_no_choice(game, task, tested, given))
    if not blocks:
        reason = "its validation or test players hold no churners to tell apart, and no payers"
        return [Text(text=f"{game}: no method can be chosen, since {reason}.", tone="warning")]
    blocks += _sources(game, whole, scores)
    how = (
        "Methods are chosen on validation players and judged on test players. Intervals are 95%, "
        f"from {RESAMPLES:,} paired resamples of the test players; clearly means one that "
        "excludes zero."
    )
    if partial := [name for name in fits if name not in whole]:
        how += f" Left out for lack of some seeds: {', '.join(partial)}."
    return [*blocks, Text(text=how, tone="aside")]


def _choice(
    game: str, task: _Task, ranked: list[str], tested: dict[str, Resampled], given: str | None
) -> list[Block]:
    chosen = given or ranked[0]
    others = [name for name in ranked if name != chosen]
    kind = _rules().kind
    best_of_kind = {kind(name): name for name in reversed(others)}
    gaps = {
        name: tested[chosen].minus(tested[name]) for name in others if name in best_of_kind.values()
    }
    level, better = (
        ", ".join(name for name, gap in gaps.items() if task.lead(gap) == lead) for lead in (0, -1)
    )
    score = f"test {task.metric} {task.number(tested[chosen].value)}"
    text = f"{game}, {task.name}: " + (
        f"{given} has {score}." if given else f"use {chosen} ({score})."
    )
    if better:
        text += f" But the test players favour {better}."
    elif level:
        text += f" The test players cannot tell it from {level}."
    elif gaps:
        text += " It is clearly the best."
    words = {1: "Clearly better than", 0: "Not clearly different from", -1: "Clearly worse than"}
    lines = [
        f"{words[task.lead(gap)]} {name}, the {'next ' * (kind(name) == kind(chosen))}best "
        f"{kind(name)}: {task.gap(gap)}."
        for name, gap in gaps.items()
    ]
    return [Text(text=text, tone="verdict"), *[Bullets(lines=lines)] * bool(lines)]


def _no_choice(game: str, task: _Task, tested: dict[str, Resampled], given: str | None) -> Text:
    text = f"{game}, {task.name}: "
    if given in tested:
        text += f"{given} has test {task.metric} {task.number(tested[given].value)}, but "
    text += f"the validation players hold too little {task.name} to rank the methods."
    return Text(text=text, tone="warning")


def _sources(game: str, fits: Fits, scores: dict[_Task, dict[str, Resampled]]) -> Iterator[Block]:
    effects, lines = {}, []
    for name, source in _rules().sources.items():
        present = [(a, b) for a, b in source.pairs if a in fits and b in fits]
        # In a game with no relations, the full model and the one with no graph are the same.
        pairs = [(a, b) for a, b in present if fits[a][0].sources != fits[b][0].sources]
        for full, less in pairs[:1]:
            gaps = {
                task: tested[full].minus(tested[less])
                for task, tested in scores.items()
                if full in tested and less in tested
            }
            if gaps:
                effects[name] = _effect(gaps)
                figures = "; ".join(task.gap(gap) for task, gap in gaps.items())
                lines.append(f"Adding {name} ({full} against {less}): {figures}.")
    if effects:
        found = "; ".join(f"{name} {effect}" for name, effect in effects.items())
        idle = [name for name, effect in effects.items() if effect == _NOTHING]
        text = f"{game}, sources: beyond the other sources, {found}."
        yield Text(text=text + _overlap(idle, scores) * (len(idle) > 1), tone="verdict")
        yield Bullets(lines=lines)


def _overlap(idle: list[str], scores: dict[_Task, dict[str, Resampled]]) -> str:
    """Two sources that hold the same signal each add nothing to the other."""
    text = " Sources can stand in for each other, so do not drop them all."
    task, tested = next((task, tested) for task, tested in scores.items() if tested)
    rows = {name: _rules().sources[name].alone for name in idle}
    alone = [
        f"{name} {task.number(tested[row].value)}" for name, row in rows.items() if row in tested
    ]
    return text + f" {task.metric} from one alone: {', '.join(alone)}." * bool(alone)


def _effect(gaps: dict[_Task, Interval]) -> str:
    effects = [
        f"{verb} {' and '.join(tasks)} forecasts"
        for lead, verb in ((1, "improves"), (-1, "worsens"))
        if (tasks := [task.name for task, gap in gaps.items() if task.lead(gap) == lead])
    ]
    return ", but ".join(effects) or _NOTHING


def _shared_validation(fits: Fits) -> dict[str, list[pl.DataFrame]]:
    """Each seed's validation players whom all methods have, at the newest cutoff of each.

    A split by players tests in one seed some who validate in another. They get no say.
    """
    shared: dict[str, list[pl.DataFrame]] = {name: [] for name in fits}
    tests = [fit.test for own in list(fits.values())[:1] for fit in own]
    tested = {player for table in tests for player in table["player"].to_list()}
    for seed in zip(*fits.values(), strict=True):
        tables = [fit.validation.unique("player", keep="first") for fit in seed]
        common = set.intersection(*(set(table["player"].to_list()) for table in tables))
        if common.isdisjoint(seed[0].test["player"].to_list()):  # else the split is by time
            common -= tested
        ids = pl.Series(list(common), dtype=pl.String).implode()
        for name, table in zip(fits, tables, strict=True):
            shared[name].append(table.filter(pl.col("player").is_in(ids)).sort("player"))
    return shared


@cache
def _rules() -> _Rules:
    path = CONFIGS / "verdict.yaml"
    return parse(_Rules, read_yaml(path), path)
