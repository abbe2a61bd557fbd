"""The part of a nightly report that compares tonight with earlier nights."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from msdmt.evaluation.nightly import RECENT, WATCHED, Change, Night, NightlyComparison
from msdmt.forecast.metrics import METRICS
from msdmt.report.charts import chart
from msdmt.report.page import Block, Section, Table, Text
from msdmt.report.quality import metric_text

_PLOTTED = 120


def nightly_section(game: str, compared: NightlyComparison) -> Section:
    tonight, earlier, count = compared.tonight, compared.earlier, min(len(compared.earlier), RECENT)
    against = "1 earlier night" if count == 1 else f"{count} earlier nights"
    if not earlier:
        lead = Text(text=f"{game}: the first night with these settings.", tone="verdict")
    elif compared.is_repeat:
        text = f"{game}: nothing new since the last night; the cutoff is still {tonight.cutoff}."
        lead = Text(text=f"{text} If the logs should have grown, check the export.", tone="warning")
    elif flagged := compared.alerts:
        lead = Text(text=f"{game}: against {against}, {describe(flagged)}.", tone="warning")
    else:
        lead = Text(text=f"{game}: no change beyond noise against {against}.", tone="verdict")
    blocks: list[Block] = [lead]
    if changes := compared.changes:
        blocks.append(_table(game, changes))
    if earlier and tonight.scores:
        nights = earlier if compared.is_repeat else [*earlier, tonight]
        blocks.append(_history(nights[-_PLOTTED:]))
    return Section(title=f"{game}: against earlier nights", blocks=blocks)


def describe(flagged: Sequence[Change]) -> str:
    return "; ".join(
        f"{change.method}'s {METRICS[change.metric].title} went from {change.earlier:.3f} to "
        + ("unmeasurable" if change.tonight is None else f"{change.tonight:.3f}")
        for change in flagged
    )


def _table(game: str, changes: Sequence[Change]) -> Table:
    rows = [
        [
            change.method,
            METRICS[change.metric].title,
            metric_text(change.metric, change.tonight),
            f"{change.earlier:.3f}",
            f"± {change.margin:.3f}",
            "changed" if change.flagged else "",
        ]
        for change in changes
    ]
    return Table(
        title=f"{game}: tonight against earlier nights",
        columns=["Method", "Metric", "Tonight", "Earlier mean", "Margin of noise", ""],
        rows=rows,
        labels=2,
        bold=[(row, 5) for row in range(len(rows))],
    )


@chart
def _history(nights: Sequence[Night]) -> tuple[Figure, str]:
    scores = [score for night in nights for score in night.scores]
    metrics = [metric for metric in WATCHED if any(score.metric == metric for score in scores)]
    figure = Figure((10.5, 3.6))
    panels = figure.subplots(1, len(metrics), squeeze=False)[0]
    for axes, metric in zip(panels, metrics, strict=True):
        for method in dict.fromkeys(score.method for score in scores):
            means = [night.mean(method, metric) for night in nights]
            axes.plot(range(1 - len(nights), 1), means, ".-", linewidth=1, label=method)
        axes.set(title=METRICS[metric].title, xlabel="nights before the latest")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    span = f"{nights[0].finished:%Y-%m-%d} to {nights[-1].finished:%Y-%m-%d}"
    return figure, f"Test scores on each night from {span}."
