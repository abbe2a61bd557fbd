"""The report of `compare` and `ablate`: the verdict, the tables, and how they came about."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl

from msdmt.data.splits import TEST_SHARE, VALIDATION_SHARE
from msdmt.evaluation.comparison import CEILING, Comparison
from msdmt.evaluation.results import PAPER_METRICS, Outcome, mean_and_error
from msdmt.forecast.metrics import METRICS
from msdmt.outputs.spreadsheet import write_csv
from msdmt.report.numbers import metric_text, money
from msdmt.report.page import Block, Page, Section, Table, Text, reading_notes
from msdmt.report.quality import quality
from msdmt.report.table_charts import curves_chart, scores_chart
from msdmt.report.verdict import verdict

_OURS = "Our baselines, which the paper does not have"
_TITLES = {
    "methods": "Methods (the paper's Table II)",
    "ablations": "Ablations (the paper's Table III)",
    "baselines": _OURS,
    "predictors": _OURS,
    CEILING: "Ceiling: the true probabilities, which know who has already quit",
}
_LOOKED_AT_CLOSELY = ("msdmt_multi", "lightgbm", "msdmt_plus")


def write_tables(games: Sequence[Comparison], how: Mapping[str, object], folder: Path) -> None:
    write_csv(pl.concat(game.results for game in games), folder / "results.csv")
    write_csv(pl.DataFrame([game.cohort for game in games]), folder / "cohorts.csv")
    sections = [Section(title="Verdict", blocks=[b for game in games for b in _verdict(game)])]
    for game in games:
        name = game.game.name
        sections.append(Section(title=f"{name}: results", blocks=[*_results(game)]))
        sections.append(Section(title=f"{name}: details", blocks=[*_details(game)]))
    settings = ", ".join(f"{name} = {value}" for name, value in how.items())
    sections.append(Section(title="Settings", blocks=[Text(text=settings, tone="aside")]))
    title = f"Churn and payment: {', '.join(game.game.name for game in games)}"
    Page.about([game.game for game in games], title, sections).save(folder)


def _fitted(game: Comparison) -> list[Outcome]:
    return [outcome for outcome in game.outcomes if outcome.fits and outcome.table != CEILING]


def _verdict(game: Comparison) -> Iterator[Block]:
    name = game.game.name
    yield from verdict(name, {o.method: list(o.fits.values()) for o in _fitted(game)})
    for warning in game.warnings:
        yield Text(text=f"{name}: {warning}", tone="warning")


def _results(game: Comparison) -> Iterator[Block]:
    yield Text(text=protocol(game))
    grouped = defaultdict(list)
    for outcome in game.outcomes:
        grouped[_TITLES[outcome.table]].append(outcome)
    simulated = ", simulated" * game.game.simulated
    for title, outcomes in grouped.items():
        table = score_table(f"{game.game.name}{simulated}. {title}", outcomes, PAPER_METRICS)
        yield table.model_copy(update={"main": True, "note": _gaps(game, outcomes)})
    if any(outcome.values("auc") or outcome.values("rmse") for outcome in game.outcomes):
        yield scores_chart(grouped)


def _details(game: Comparison) -> Iterator[Block]:
    fitted = _fitted(game)
    others = [m for m in METRICS if m not in PAPER_METRICS and any(o.values(m) for o in fitted)]
    if others:
        yield score_table(
            "More metrics", [o for o in game.outcomes if o.fits], others, sources=False
        )
    close = {o.method: list(o.fits.values()) for o in fitted if o.method in _LOOKED_AT_CLOSELY}
    yield from quality(game.game.name, close)
    if trained := [o for o in fitted if any(fit.curves for fit in o.fits.values())]:
        yield curves_chart(trained)
    if game.notes:
        yield Text(text="In reading the logs:")
        yield from reading_notes(game.notes)


def score_table(
    title: str, outcomes: Sequence[Outcome], metrics: Sequence[str], sources: bool = True
) -> Table:
    labels = ["Method", "Sources"][: 1 + sources]
    rows = [
        [outcome.method, outcome.sources][: len(labels)] + [_cell(outcome, m) for m in metrics]
        for outcome in outcomes
    ]
    bold = []
    for column, metric in enumerate(metrics, start=len(labels)):
        runs = max(len(outcome.values(metric)) for outcome in outcomes)
        means = {
            row: mean
            for row, outcome in enumerate(outcomes)
            if outcome.table != CEILING and len(outcome.values(metric)) == runs
            if (mean := mean_and_error(outcome.values(metric))[0]) is not None
        }
        if len(set(means.values())) > 1 and (more_is_better := METRICS[metric][1]) is not None:
            best = (max if more_is_better else min)(means.values())
            bold += [(row, column) for row, mean in means.items() if mean == best]
    columns = labels + [METRICS[metric][0] for metric in metrics]
    return Table(title=title, columns=columns, rows=rows, labels=len(labels), bold=bold)


def _cell(outcome: Outcome, metric: str) -> str:
    mean, error = mean_and_error(outcome.values(metric))
    return metric_text(metric, mean) + ("" if error is None else f" ± {metric_text(metric, error)}")


def _gaps(game: Comparison, outcomes: Sequence[Outcome]) -> str:
    """Why cells are empty, or rest on fewer seeds."""
    methods = [outcome.method for outcome in outcomes]
    noted = game.results.filter(pl.col("method").is_in(methods)).drop_nulls("note")
    reasons = noted.group_by("note", maintain_order=True).agg(
        pl.col("method").unique(maintain_order=True)
    )
    return " ".join(
        f"{'All rows' if len(names) == len(methods) > 1 else ', '.join(names)}: {note}."
        for note, names in reasons.iter_rows()
    )


def protocol(game: Comparison) -> str:
    cohort, seeds = game.cohort, len(game.splits)
    text = f"At the cutoff {game.cutoff}, {cohort['churners']:,} of {cohort['players']:,} churn"
    if cohort["payers"] is not None:
        text += f" and {cohort['payers']:,} pay {money(cohort['revenue'])} in all"
    text += f" in the next {game.game.windows.label} days. "
    if game.earlier_cutoffs:
        days = ", ".join(map(str, sorted(game.earlier_cutoffs)))
        who = "All of them" if game.splits[0].test_seed is None else "Those unseen in tuning"
        text += f"{who} are tested; the paper's rows train at {days}. "
    else:
        text += f"{TEST_SHARE:.0%} of them are tested and take no part in training. "
    text += (
        f"{VALIDATION_SHARE:.0%} of the training players are set aside to choose the epoch, the F1 "
        "threshold and the relation. "
    )
    if any(_TITLES[outcome.table] == _OURS for outcome in game.outcomes):
        text += "Our rows also learn from older cutoffs, and see all history before each. "
    if seeds == 1:
        return text + "With one seed there is no standard error."
    return text + f"Cells are the mean ± its standard error over {seeds} seeds."
