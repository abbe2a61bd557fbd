"""The report of `msdmt train`: how the backtest went, and what the model is."""

from collections.abc import Iterator, Mapping
from datetime import date

import numpy as np
from matplotlib.figure import Figure

from msdmt.data.caveats import warnings_at
from msdmt.data.logs import Logs
from msdmt.evaluation.oracle import oracle, truth_at
from msdmt.evaluation.verdict import judge
from msdmt.features.names import family
from msdmt.forecast.metrics import METRICS, measure
from msdmt.forecast.model import Model
from msdmt.forecast.plan import FitPlan
from msdmt.forecast.predictions import Predictions
from msdmt.model.tasks import TASKS
from msdmt.report.charts import chart, short
from msdmt.report.numbers import money
from msdmt.report.page import Block, Page, Section, Table, Text, reading_notes
from msdmt.report.quality import metric_table, quality
from msdmt.report.verdict import verdict_blocks


def train_report(
    logs: Logs, model: Model, cutoff: date, plan: FitPlan, fits: Mapping[str, Predictions]
) -> Page:
    """`plan` and `fits` are those of the backtest at `cutoff`."""
    game, row = logs.game, model.card.row
    warnings = [*_unavailable(logs, row, fits[row]), *warnings_at(logs, cutoff)]
    seeds = {name: [fit] for name, fit in fits.items()}
    found = judge(seeds, row)
    opening: list[Block] = [
        _protocol(logs, cutoff, plan, fits[row]),
        *verdict_blocks(game.name, found, row),
        *(Text(text=warning, tone="warning") for warning in warnings),
    ]
    backtest = [
        *_results(logs, cutoff, plan, fits),
        *quality(game.name, seeds, {row, *found.leaders}),
    ]
    sections = [
        Section(title="Verdict", blocks=opening),
        Section(title="Backtest", blocks=backtest),
        Section(title="The saved model", blocks=[*_about(model)]),
        Section(title="Reading the logs", blocks=reading_notes(logs.notes)),
    ]
    return Page.about([game], f"Training: {game.name}", sections)


def _unavailable(logs: Logs, row: str, fit: Predictions) -> Iterator[str]:
    for task in TASKS.values():
        if task.table in logs.game.tables and task.prediction not in fit.test:
            yield (
                f"{task.name.capitalize()} is unavailable: {row} does not predict it, or the "
                "training players all have the same label."
            )


def _protocol(logs: Logs, cutoff: date, plan: FitPlan, fit: Predictions) -> Text:
    test, days = fit.test, logs.game.windows.label
    outcome = f"{test['churned'].sum():,} churned"
    if logs.game.payments:
        paid = test["payment"].to_numpy()
        outcome += f" and {(paid > 0).sum():,} paid {money(paid.sum())} in all"
    outcome += f" in the next {days} days."
    if plan.split.by == "time":
        unseen = "" if plan.split.test_seed is None else " whom tuning did not see"
        return Text(
            text=f"Backtest in time: trained at {_span(plan.cutoffs)}, on labels that end by "
            f"{cutoff}, and tested on all {len(test):,} players of {cutoff}{unseen}. " + outcome
        )
    return Text(
        text=f"The test splits by player: {len(test):,} players of {cutoff} took no part in "
        f"training. {outcome} Such a test cannot show how well a model carries over to a later "
        "period. It is the default where the logs are too short for a backtest in time.",
        tone="warning",
    )


def _results(
    logs: Logs, cutoff: date, plan: FitPlan, fits: Mapping[str, Predictions]
) -> Iterator[Block]:
    scores = {name: measure(fit) for name, fit in fits.items()}
    labels = next(iter(fits.values())).test.select("player", "churned", "payment")
    truth = truth_at(logs.game, cutoff, labels)
    if truth is not None and plan.split.by == "time":
        scores["truth (the oracle)"] = measure(oracle(truth, plan.split))
    for task in TASKS.values():
        names = [name for name, metric in METRICS.items() if metric.task is task]
        rows = [([method], own) for method, own in scores.items() if own.keys() & names]
        if rows:
            game = f"{logs.game.name}, simulated" if logs.game.simulated else logs.game.name
            title = f"{game}: {task.name} at {cutoff}"
            yield metric_table(title, ["Method"], rows, names).model_copy(update={"main": True})
    if not logs.game.payments:
        yield Text(text="Payment is unavailable: the game has no payments table.", tone="aside")


def _about(model: Model) -> Iterator[Block]:
    card, summary = model.card, model.predictor.method.summary()
    yield Text(
        text=f"After the backtest, {card.row} was fitted again at {_span(card.cutoffs)}. Its "
        f"labels run up to {card.labels_until}, so it scores that cutoff and later ones. "
        f"Sources: {model.predictor.method.sources}."
    )
    if model.predictor.calibration:
        yield Text(
            text="Its payment is calibrated to a mean, here and in its scores, so it can be "
            "summed. The paper's tables show the same row without that."
        )
    if summary.weights:
        yield Table(
            title="Weights in the blend",
            columns=["Part", *next(iter(summary.weights.values()))],
            rows=[
                [part, *(f"{w:.2f}" for w in own.values())] for part, own in summary.weights.items()
            ],
            note="Set on validation players. A sum above 1 sharpens forecasts.",
        )
    if summary.importance:
        yield _importance(summary.importance)


@chart
def _importance(parts: Mapping[str, Mapping[str, float]]) -> tuple[Figure, str]:
    figure = Figure(figsize=(8, 2.2 * len(parts)))
    panels = figure.subplots(len(parts), sharex=True, squeeze=False)[:, 0]
    for axes, (title, own) in zip(panels, parts.items(), strict=True):
        families, members = np.unique([family(name) for name in own], return_inverse=True)
        shares = 100 * np.bincount(members, list(own.values()))
        top = [number for number in np.argsort(shares)[-8:] if shares[number]]
        axes.barh(range(len(top)), shares[top])
        axes.set_yticks(range(len(top)), [short(name, 70) for name in families[top]])
        axes.set_title(title)
    panels[-1].set_xlabel("Share of the trees' gain (%)")
    return figure, (
        "What the trees lean on most, with the look-backs of each quantity taken together. These "
        "are associations: changing one need not change what a player does."
    )


def _span(cutoffs: list[date]) -> str:
    if len(cutoffs) == 1:
        return f"the cutoff {cutoffs[0]}"
    return f"{len(cutoffs)} cutoffs from {min(cutoffs)} to {max(cutoffs)}"
