"""Figures of the comparison report."""

from collections.abc import Mapping, Sequence
from math import ceil

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from msdmt.evaluation.results import Outcome, mean_and_error
from msdmt.forecast.metrics import METRICS
from msdmt.report.charts import BLUE, COLOURS, chart

_CURVES_ACROSS = 6


@chart
def scores_chart(groups: Mapping[str, Sequence[Outcome]]) -> tuple[Figure, str]:
    rows = [(colour, o) for colour, own in zip(COLOURS, groups.values(), strict=False) for o in own]
    metrics = [m for m in ("auc", "f1", "rmse") if any(outcome.values(m) for _, outcome in rows)]
    figure = Figure((10.5, 1.3 + 0.22 * len(rows)))
    panels = figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
    for axes, metric in zip(panels, metrics, strict=True):
        for place, (colour, outcome) in enumerate(rows):
            if values := outcome.values(metric):
                mean, error = mean_and_error(values)
                axes.plot(values, [place] * len(values), "|", color=colour, alpha=0.5)
                axes.errorbar(mean, place, xerr=error, fmt="o", color=colour, markersize=4)
        better = "higher" if METRICS[metric].direction > 0 else "lower"
        axes.set_title(f"{METRICS[metric].title} ({better} is better)")
        axes.grid(axis="y", color="#eef1f5")
    panels[0].set_yticks(range(len(rows)), [outcome.method for _, outcome in rows])
    panels[0].set_ylim(len(rows) - 0.4, -0.6)
    marks = [Line2D([], [], color=colour, marker="o", linestyle="") for colour in COLOURS]
    figure.legend(marks[: len(groups)], list(groups), loc="outside lower center", ncols=2)
    return figure, "Test scores: the mean and its standard error, with a tick for each seed."


@chart
def curves_chart(outcomes: Sequence[Outcome]) -> tuple[Figure, str]:
    panels = [
        (outcome, tasks)
        for outcome in outcomes
        for tasks in dict.fromkeys(name for fit in outcome.fits.values() for name in fit.curves)
    ]
    down = ceil(len(panels) / _CURVES_ACROSS)
    # Laid out by hand, since Matplotlib's solver takes seconds over this many panels.
    figure = Figure((10.5, 1.75 * down))
    figure.set_layout_engine("none")
    margins = {"left": 0.05, "right": 0.99, "bottom": 0.14 / down, "top": 1 - 0.22 / down}
    grid = figure.add_gridspec(down, _CURVES_ACROSS, hspace=0.65, wspace=0.35, **margins)
    for place, (outcome, tasks) in enumerate(panels):
        axes = figure.add_subplot(grid[place])
        for fit in outcome.fits.values():
            if curve := fit.curves.get(tasks):
                epochs, training, validation = zip(*curve, strict=True)
                kept = validation.index(min(validation))
                axes.plot(epochs, training, color="#aab4c0", linewidth=1)
                axes.plot(epochs, validation, ".-", color=BLUE, linewidth=1, markevery=[kept])
        axes.set_title(f"{outcome.method}\n{tasks}", fontsize=8, y=1)
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(3))
        axes.tick_params(labelsize=7)
    return figure, (
        "Learning curves: loss by epoch on training players (grey) and validation players (blue), "
        "a line per seed. The dot is the epoch that was kept."
    )
