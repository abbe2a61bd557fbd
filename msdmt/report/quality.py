"""Tables of metrics, and a closer look at a few methods: calibration, revenue and segments."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from msdmt.evaluation.segments import segment_scores
from msdmt.evaluation.verdict import Fits
from msdmt.forecast.metrics import METRICS, deciles, task_columns
from msdmt.forecast.predictions import pooled
from msdmt.model.tasks import CHURN, PAYMENT, Task
from msdmt.report.charts import COLOURS, GREY, chart
from msdmt.report.numbers import MISSING, money
from msdmt.report.page import Block, Table

_SHOWN = ("auc", "pr_auc", "calibration_error", "top_precision", "rmse", "gini", "revenue_ratio")
_Deciles = dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]


def quality(game: str, fits: Fits, only: Collection[str] | None = None) -> list[Block]:
    """Calibration, revenue by decile and metrics by segment, of all methods or `only` some."""
    shown = {name: own for name, own in fits.items() if own and (only is None or name in only)}
    colours = {name: COLOURS[number % len(COLOURS)] for number, name in enumerate(shown)}
    blocks: list[Block] = []
    if churn := _deciles(shown, CHURN):
        blocks.append(_calibration(game, churn, colours))
    if payment := {name: own for name, own in _deciles(shown, PAYMENT).items() if own[2].any()}:
        blocks.append(_revenue(game, payment, colours))
    if rows := [
        ([segment, method, f"{players:,.0f}"], scores)
        for segment, method, players, scores in segment_scores(fits, list(shown))
    ]:
        note = (
            "Newcomers were first seen in the observation window. Past payers had paid before the "
            "cutoff. Gini is 1 for the true order of payments and 0 for chance."
        )
        title, labels = f"{game}: test players by segment", ["Segment", "Method", "Players"]
        blocks.append(metric_table(title, labels, rows, note=note).model_copy(update={"labels": 2}))
    return blocks


def metric_text(name: str, value: float | None, sign: str = "") -> str:
    if value is None:
        return MISSING
    return money(value, sign) if METRICS[name].in_money else f"{value:{sign}.3f}"


def metric_table(
    title: str,
    labels: list[str],
    rows: Sequence[tuple[list[str], Mapping[str, float]]],
    names: Iterable[str] = _SHOWN,
    note: str = "",
) -> Table:
    """A table with the columns `labels`, then each of the metrics `names` that any row has."""
    names = [name for name in names if any(name in scores for _, scores in rows)]
    cells = [[*words, *(metric_text(n, scores.get(n)) for n in names)] for words, scores in rows]
    if any(MISSING in row for row in cells):
        note += (
            f" {MISSING}: not predicted by that method, or undefined with no churners or payers."
        )
    columns = [*labels, *(METRICS[name].title for name in names)]
    return Table(title=title, columns=columns, rows=cells, note=note.strip())


@chart
def _calibration(game: str, methods: _Deciles, colours: dict[str, str]) -> tuple[Figure, str]:
    figure = Figure(figsize=(5.6, 4))
    axes = figure.subplots()
    for name, (_, predicted, observed) in methods.items():
        axes.plot(predicted, observed, "o-", markersize=4, label=name, color=colours[name])
    top = min(1.02, max(axes.get_xlim()[1], axes.get_ylim()[1]))
    axes.axline((0, 0), slope=1, color=GREY, linestyle=":", linewidth=1)
    axes.set(xlabel="Predicted chance of churn", ylabel="Share who churned")
    axes.set(xlim=(0, top), ylim=(0, top))
    axes.legend()
    return figure, (
        f"{game}: test players by decile of predicted chance of churn. On the dotted line the "
        "forecasts are calibrated; above it, more players left than predicted."
    )


@chart
def _revenue(game: str, methods: _Deciles, colours: dict[str, str]) -> tuple[Figure, str]:
    figure = Figure(figsize=(min(11, 1.6 + 3.4 * len(methods)), 3.2))
    panels = figure.subplots(1, len(methods), sharey=True, squeeze=False)[0]
    for axes, (name, (sizes, predicted, paid)) in zip(panels, methods.items(), strict=True):
        shares = 100 * sizes / sizes.sum()
        middles = shares.cumsum() - shares / 2
        axes.bar(middles, paid, shares - 1.5, color="#c5ced8", label="Paid")
        axes.plot(middles, predicted, "o", color=colours[name], label="Predicted")
        axes.set(title=name, xlabel="Players by predicted payment (percentile)", xlim=(0, 100))
        axes.legend(loc="upper left")
    panels[0].set_ylabel("Mean payment")
    return figure, (
        f"{game}: test players by decile of predicted payment. Bars that rise to the right mean "
        "that payers are found; dots level with the bars mean that the amounts add up."
    )


def _deciles(fits: Fits, task: Task) -> _Deciles:
    return {
        name: deciles(*columns)
        for name, own in fits.items()
        if (table := pooled(own, task.prediction)) is not None
        if (columns := task_columns(table, task))
    }
