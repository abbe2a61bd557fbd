"""Whether forecasts can be taken at face value: calibration, revenue deciles and segments."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from msdmt.forecast.metrics import METRICS, deciles, measure_table
from msdmt.forecast.predictions import Predictions, pooled
from msdmt.report.charts import COLOURS, GREY, chart
from msdmt.report.numbers import MISSING, metric_text
from msdmt.report.page import Block, Table

_SEGMENTS = {"newcomer": ("Newcomers", "Veterans"), "past_payer": ("Past payers", "Never paid")}
_SHOWN = ("auc", "pr_auc", "calibration_error", "top_precision", "rmse", "gini", "revenue_ratio")


def quality(game: str, fits: Mapping[str, Sequence[Predictions]]) -> list[Block]:
    """`fits` holds a fit per seed for a few methods."""
    tests = {name: [fit.test for fit in own] for name, own in fits.items() if own}
    churn = {
        name: table
        for name, own in fits.items()
        if (table := pooled(own, "churn_probability")) is not None
    }
    payment = {
        name: table
        for name, own in fits.items()
        if (table := pooled(own, "expected_payment")) is not None and (table["payment"] > 0).any()
    }
    colours = {name: COLOURS[number % len(COLOURS)] for number, name in enumerate(tests)}
    blocks: list[Block] = []
    if churn:
        blocks.append(_calibration(game, churn, colours))
    if payment:
        blocks.append(_revenue(game, payment, colours))
    return [*blocks, _segments(game, tests)] if tests else []


def metric_table(
    title: str,
    labels: list[str],
    rows: Sequence[tuple[list[str], Mapping[str, float]]],
    names: Iterable[str] = _SHOWN,
    note: str = "",
) -> Table:
    """Each row's cells under `labels`, then those of the metrics `names` that any row has."""
    names = [name for name in names if any(name in scores for _, scores in rows)]
    cells = [[*words, *(metric_text(n, scores.get(n)) for n in names)] for words, scores in rows]
    if any(MISSING in row for row in cells):
        note += (
            f" {MISSING}: not predicted by that method, or undefined with no churners or payers."
        )
    columns = [*labels, *(METRICS[name][0] for name in names)]
    return Table(title=title, columns=columns, rows=cells, note=note.strip())


@chart
def _calibration(
    game: str, tables: dict[str, pl.DataFrame], colours: dict[str, str]
) -> tuple[Figure, str]:
    figure = Figure(figsize=(5.6, 4))
    axes = figure.subplots()
    for name, table in tables.items():
        _, predicted, observed = deciles(*_columns(table, "churned", "churn_probability"))
        axes.plot(predicted, observed, "o-", markersize=4, label=name, color=colours[name])
    top = min(1.02, max(axes.get_xlim()[1], axes.get_ylim()[1]))
    axes.axline((0, 0), slope=1, color=GREY, linestyle=":", linewidth=1)
    axes.set(xlabel="Predicted chance of churn", ylabel="Share who churned")
    axes.set(xlim=(0, top), ylim=(0, top))
    axes.legend()
    return figure, (
        f"{game}: test players in tenths by predicted chance of churn. On the dotted line the "
        "chances can be taken at face value; above it, more players left than predicted."
    )


@chart
def _revenue(
    game: str, tables: dict[str, pl.DataFrame], colours: dict[str, str]
) -> tuple[Figure, str]:
    figure = Figure(figsize=(min(11, 1.6 + 3.4 * len(tables)), 3.2))
    panels = figure.subplots(1, len(tables), sharey=True, squeeze=False)[0]
    for axes, (name, table) in zip(panels, tables.items(), strict=True):
        sizes, predicted, paid = deciles(*_columns(table, "payment", "expected_payment"))
        shares = 100 * sizes / sizes.sum()
        middles = shares.cumsum() - shares / 2
        axes.bar(middles, paid, shares - 1.5, color="#c5ced8", label="Paid")
        axes.plot(middles, predicted, "o", color=colours[name], label="Predicted")
        axes.set(title=name, xlabel="Players by predicted payment (percentile)", xlim=(0, 100))
        axes.legend(loc="upper left")
    panels[0].set_ylabel("Mean payment")
    return figure, (
        f"{game}: test players in tenths by predicted payment. Bars that rise to the right mean "
        "that payers are found; dots level with the bars mean that the amounts add up."
    )


def _segments(game: str, tests: dict[str, list[pl.DataFrame]]) -> Table:
    groups = {"Everyone": pl.lit(True)}
    # Who is new and who has paid is the same for all methods, but only some record it.
    marks = [
        t.select("player", *_SEGMENTS) for own in tests.values() for t in own if "newcomer" in t
    ]
    if marks:
        known = pl.concat(marks).unique("player", keep="first")
        for column, (inside, outside) in _SEGMENTS.items():
            if known[column].any():
                member = pl.col("player").is_in(known.filter(column)["player"].implode())
                groups |= {inside: member, outside: ~member}
    rows = []
    for group, member in groups.items():
        for name, tables in tests.items():
            parts = [table.filter(member) for table in tables]
            if size := np.mean([len(part) for part in parts]):
                rows.append(([group, name, f"{size:,.0f}"], _mean(map(measure_table, parts))))
    note = (
        "Newcomers were first seen in the observation window. Past payers had paid before the "
        "cutoff. Gini is 1 for the true order of payments and 0 for chance."
    )
    title, labels = f"{game}: test players by segment", ["Segment", "Method", "Players"]
    return metric_table(title, labels, rows, note=note).model_copy(update={"labels": 2})


def _mean(seeds: Iterable[dict[str, float]]) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for scores in seeds:
        for name, value in scores.items():
            values.setdefault(name, []).append(value)
    return {name: float(np.mean(each)) for name, each in values.items()}


def _columns(table: pl.DataFrame, actual: str, predicted: str) -> tuple[np.ndarray, np.ndarray]:
    return table[actual].to_numpy(), table[predicted].to_numpy()
