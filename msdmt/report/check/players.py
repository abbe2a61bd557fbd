"""The check report on portraits: activity by payment, and histograms by group."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, PercentFormatter

from msdmt.eda.analysis import Cohort, quantile_levels
from msdmt.report.charts import GROUP_COLOURS, chart, short
from msdmt.report.page import Block, Text


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def portrait_blocks(cohort: Cohort) -> list[Block]:
    features = cohort.top_features(8)
    nothing = Text(text="Histograms are unavailable: no feature or no outcome varies here.")
    return [_heatmap(cohort), _histograms(cohort, features) if features else nothing]


def _levels(values: np.ndarray, some: np.ndarray, none: str) -> tuple[np.ndarray, list[str]]:
    level, spans = quantile_levels(values, some)
    return level, [none, *(" to ".join(dict.fromkeys(map(_number, span))) for span in spans)]


@chart
def _heatmap(cohort: Cohort) -> tuple[Figure, str]:
    measure = cohort.activity_measure
    across, columns = _levels(cohort.label_activity[measure].to_numpy(), ~cohort.churned, "Churned")
    if cohort.logs.game.payments:
        title, (up, rows) = "Payment", _levels(cohort.payment, cohort.payment > 0, "None")
        caption = (
            "Players by activity and payment in the label window. Nobody both churns and pays."
        )
    else:
        days = cohort.features["active days"]
        title, (up, rows) = "Active days before the cutoff", _levels(days, days > 0, "None")
        caption = "Players by activity before and after the cutoff. Payment is unavailable."
    counts = np.zeros((len(rows), len(columns)), int)
    np.add.at(counts, (up, across), 1)
    if not counts[0].any():
        counts, rows = counts[1:], rows[1:]
    figure = Figure(figsize=(9, 3.8))
    axes, scale = figure.subplots(), LogNorm(max(1, counts[counts > 0].min()) / 2, counts.max())
    axes.pcolormesh(np.ma.masked_equal(counts, 0), cmap="Blues", norm=scale, edgecolor="white")
    for (row, column), count in np.ndenumerate(counts):
        ink = "white" if count and scale(count) > 0.6 else "black"
        axes.text(column + 0.5, row + 0.5, f"{count:,}", ha="center", va="center", color=ink)
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns)
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
    label = "Minutes online" if measure == "minutes" else "Active days"
    axes.set(xlabel=f"{label} in the label window", ylabel=title)
    return figure, caption


def _bins(axes: Axes, values: np.ndarray) -> np.ndarray:
    """Whole numbers get a bin each, and long tails a scale that is logarithmic past 1."""
    low, high = np.quantile(values, [0.005, 0.995], method="nearest")
    low, high = (values.min(), values.max()) if low == high else (low, high)
    whole = bool(np.all(values == values.round()))
    if low >= 0 and high > 30 and high > 8 * np.median(values):
        axes.set_xscale("symlog", linthresh=1, linscale=0.4)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        edges = np.expm1(np.linspace(np.log1p(low), np.log1p(high), 19))
    else:
        edges = np.linspace(low, high, 21)
    if whole and high < 2**24:
        if axes.get_xscale() == "linear":
            axes.locator_params(axis="x", integer=True, nbins=6)
        width = -(-(high - low + 1) // 24)
        even = np.arange(low, high + width + 1, width)
        return (
            even if axes.get_xscale() == "linear" else np.unique([*edges.round(), high + 1])
        ) - 0.5
    return edges


@chart
def _histograms(cohort: Cohort, features: list[str]) -> tuple[Figure, str]:
    columns = min(len(features), 3 if len(features) in (5, 6) else 4)
    rows = -(-len(features) // columns)
    figure = Figure(figsize=(min(11, 3.5 * columns + 1), 2.5 * rows + 0.4))
    for number, name in enumerate(features):
        axes, values = figure.add_subplot(rows, columns, number + 1), cohort.features[name]
        known = np.isfinite(values)
        edges = _bins(axes, values[known].astype(float))
        for group, colour in zip(cohort.groups.values(), GROUP_COLOURS, strict=False):
            if len(some := values[group & known].astype(float)):
                shares = np.histogram(some.clip(edges[0], edges[-1]), edges)[0] / len(some)
                axes.stairs(shares, edges, color=colour, linewidth=1.5)
                axes.stairs(shares, edges, color=colour, fill=True, alpha=0.12)
        targets = {"churn": cohort.churned, "paying": cohort.payment > 0}
        found = {target: cohort.auc(values, group) for target, group in targets.items()}
        told = ", ".join(f"{t} {value:.2f}" for t, value in found.items() if value is not None)
        axes.set(title=short(name), xlabel=told and f"AUC for {told}", xlim=(edges[0], edges[-1]))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend = [
        Patch(color=colour, label=f"{name} ({group.sum():,})")
        for (name, group), colour in zip(cohort.groups.items(), GROUP_COLOURS, strict=False)
    ]
    figure.legend(handles=legend, loc="outside upper center", ncols=3)
    return figure, (
        "The features that best tell the groups apart, before the cutoff, as shares of each group. "
        "An AUC of 0.5 is chance; under 0.5, low values go with the outcome."
    )
