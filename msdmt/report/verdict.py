"""The verdict in words."""

from collections.abc import Iterator

from msdmt.evaluation.bootstrap import RESAMPLES
from msdmt.evaluation.verdict import Choice, Difference, Verdict, kind_of
from msdmt.forecast.metrics import METRICS
from msdmt.report.page import Block, Bullets, Text
from msdmt.report.quality import metric_text

_SIGNS = {
    1: "Significantly better than",
    0: "No significant difference from",
    -1: "Significantly worse than",
}
_NO_EFFECT = "has no significant effect"


def verdict_blocks(game: str, found: Verdict, given: str | None = None) -> list[Block]:
    if not found.choices:
        reason = "its test players include no payers, and not both churners and stayers"
        return [Text(text=f"{game}: no method can be chosen, since {reason}.", tone="warning")]
    how = (
        "Methods are chosen on validation players and judged on test players. Intervals are 95%, "
        f"from {RESAMPLES:,} paired bootstrap resamples of the test players. A difference is "
        "significant if its interval excludes zero."
    )
    if found.left_out:
        how += f" Left out because some seeds are missing: {', '.join(found.left_out)}."
    choices = [block for choice in found.choices for block in _choice(game, choice, given)]
    return [*choices, *_sources(game, found), Text(text=how, tone="aside")]


def _choice(game: str, choice: Choice, given: str | None) -> Iterator[Block]:
    task, method, scores, rivals = choice
    text = f"{game}, {task.name}: "
    if method is None:
        if given in scores:
            text += f"{given} has test {_score(choice, given)}, but "
        text += f"the validation players have too little {task.name} to rank the methods."
        yield Text(text=text, tone="warning")
        return
    score = f"test {_score(choice, method)}"
    text += f"{method} has {score}." if method == given else f"use {method} ({score})."
    if rivals:
        worst = min(difference.sign for difference in rivals.values())
        names = ", ".join(name for name, difference in rivals.items() if difference.sign == worst)
        text += f" {_SIGNS[worst]} {names} on the test players."
    yield Text(text=text, tone="verdict")
    if lines := [
        f"{_SIGNS[difference.sign]} {name}, the "
        f"{'next best' if kind_of(name) == kind_of(method) else 'best'} {kind_of(name)}: "
        f"{_figures(difference)}."
        for name, difference in rivals.items()
    ]:
        yield Bullets(lines=lines)


def _sources(game: str, found: Verdict) -> Iterator[Block]:
    effects = {name: _effect(source.differences) for name, source in found.sources.items()}
    text = f"{game}, sources: added to the other sources, "
    text += "; ".join(f"{name} {effect}" for name, effect in effects.items()) + "."
    idle = {name: found.sources[name].alone for name in effects if effects[name] == _NO_EFFECT}
    if len(idle) > 1:  # two sources that hold the same signal each add nothing to the other
        text += " Sources can overlap, so do not drop them all."
        first = found.choices[0]
        for name, row in idle.items():
            text += f" Alone, {name} gives {_score(first, row)}." if row in first.scores else ""
    if lines := [
        f"Adding {name} ({source.with_it} against {source.without_it}): "
        f"{'; '.join(map(_figures, source.differences))}."
        for name, source in found.sources.items()
    ]:
        yield from (Text(text=text, tone="verdict"), Bullets(lines=lines))


def _effect(differences: list[Difference]) -> str:
    effects = [
        f"{verb} {' and '.join(tasks)} forecasts"
        for sign, verb in ((1, "improves"), (-1, "worsens"))
        if (tasks := [each.task.name for each in differences if each.sign == sign])
    ]
    return ", but ".join(effects) or _NO_EFFECT


def _score(choice: Choice, method: str) -> str:
    metric = choice.task.headline
    return f"{METRICS[metric].title} {metric_text(metric, choice.scores[method])}"


def _figures(difference: Difference) -> str:
    metric = difference.task.headline
    value, low, high = (metric_text(metric, each, "+") for each in difference.interval)
    return f"{METRICS[metric].title} {value}, interval {low} to {high}"
