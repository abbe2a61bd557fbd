"""The report of `compare` and `ablate`: the verdict, the tables, and the protocol."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl

from msdmt.data.splits import TEST_SHARE, VALIDATION_SHARE
from msdmt.evaluation.comparison import Comparison
from msdmt.evaluation.results import ORACLE_TABLE, PAPER_METRICS, Outcome, best_at, mean_and_error
from msdmt.evaluation.verdict import Fits, judge
from msdmt.forecast.metrics import METRICS
from msdmt.model.tasks import TASKS
from msdmt.outputs.spreadsheet import write_csv
from msdmt.report.numbers import money
from msdmt.report.page import Block, Page, Section, Table, Text, reading_notes
from msdmt.report.quality import metric_text, quality
from msdmt.report.table_charts import curves_chart, scores_chart
from msdmt.report.verdict import verdict_blocks

_OURS = "Our baselines, which the paper does not have"
_TITLES = {
    "methods": "Methods (the paper's Table II)",
    "ablations": "Ablations (the paper's Table III)",
    "baselines": _OURS,
    "predictors": _OURS,
    ORACLE_TABLE: "Oracle: the true probabilities, which know who has already quit",
}


def write_tables(games: Sequence[Comparison], how: Mapping[str, object], folder: Path) -> None:
    write_csv(pl.concat(game.table for game in games), folder / "results.csv")
    write_csv(pl.DataFrame([game.cohort for game in games]), folder / "cohorts.csv")
    opening: list[Block] = []
    sections = []
    for game in games:
        name = game.game.name
        fits = {o.method: [*o.fits.values()] for o in game.outcomes if o.fits and not o.is_oracle}
        found = judge(fits)
        opening += verdict_blocks(name, found)
        opening += [Text(text=f"{name}: {warning}", tone="warning") for warning in game.warnings]
        details = _details(game, fits, found.leaders)
        sections.append(Section(title=f"{name}: results", blocks=[*_results(game)]))
        sections.append(Section(title=f"{name}: details", blocks=[*details]))
    sections.insert(0, Section(title="Verdict", blocks=opening))
    settings = ", ".join(f"{name} = {value}" for name, value in how.items())
    sections.append(Section(title="Settings", blocks=[Text(text=settings, tone="aside")]))
    title = f"Churn and payment: {', '.join(game.game.name for game in games)}"
    Page.about([game.game for game in games], title, sections).save(folder)


def _results(game: Comparison) -> Iterator[Block]:
    yield Text(text=protocol(game))
    grouped = defaultdict(list)
    for outcome in game.outcomes:
        grouped[_TITLES.get(outcome.table, outcome.table)].append(outcome)
    simulated = ", simulated" if game.game.simulated else ""
    for title, outcomes in grouped.items():
        table = score_table(f"{game.game.name}{simulated}. {title}", outcomes, PAPER_METRICS)
        yield table.model_copy(update={"main": True, "note": _gaps(game, outcomes)})
    if any(outcome.values(task.headline) for outcome in game.outcomes for task in TASKS.values()):
        yield scores_chart(grouped)


def _details(game: Comparison, fits: Fits, leaders: set[str]) -> Iterator[Block]:
    fitted = [outcome for outcome in game.outcomes if outcome.fits]
    measured = [m for m in METRICS if any(o.values(m) for o in fitted if not o.is_oracle)]
    if others := [metric for metric in measured if metric not in PAPER_METRICS]:
        yield score_table("More metrics", fitted, others, sources=False)
    yield from quality(game.game.name, fits, only=leaders)
    if trained := [o for o in fitted if any(fit.curves for fit in o.fits.values())]:
        yield curves_chart(trained)
    if game.notes:
        yield Text(text="In reading the logs:")
        yield from reading_notes(game.notes)


def score_table(
    title: str, outcomes: Sequence[Outcome], metrics: Sequence[str], sources: bool = True
) -> Table:
    labels = ["Method", "Sources"] if sources else ["Method"]
    rows = [
        [outcome.method, outcome.sources][: len(labels)] + [_cell(outcome, m) for m in metrics]
        for outcome in outcomes
    ]
    bold = [(row, c) for c, m in enumerate(metrics, len(labels)) for row in best_at(m, outcomes)]
    columns = labels + [METRICS[metric].title for metric in metrics]
    return Table(title=title, columns=columns, rows=rows, labels=len(labels), bold=bold)


def _cell(outcome: Outcome, metric: str) -> str:
    mean, error = mean_and_error(outcome.values(metric))
    return metric_text(metric, mean) + ("" if error is None else f" ± {metric_text(metric, error)}")


def _gaps(game: Comparison, outcomes: Sequence[Outcome]) -> str:
    """Why cells are empty, or rest on fewer seeds."""
    methods = [outcome.method for outcome in outcomes]
    noted = game.table.filter(pl.col("method").is_in(methods)).drop_nulls("note")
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
    if any(_TITLES.get(outcome.table) == _OURS for outcome in game.outcomes):
        text += "Our rows also learn from older cutoffs, and see all history before each. "
    if seeds == 1:
        return text + "With one seed there is no standard error."
    return text + f"Cells are the mean ± its standard error over {seeds} seeds."
