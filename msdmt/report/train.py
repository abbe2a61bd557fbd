"""The report of `msdmt train`: how the backtest went, and what the model is."""

from collections.abc import Iterator, Mapping
from datetime import date

import numpy as np
from matplotlib.figure import Figure

from msdmt.data.caveats import warnings_at
from msdmt.data.logs import Logs
from msdmt.evaluation.oracle import oracle, truth_at
from msdmt.features.history import family
from msdmt.forecast.backtest import Trial
from msdmt.forecast.ensemble.hurdle import AMOUNT, CHURN, PAY
from msdmt.forecast.metrics import measure
from msdmt.forecast.model import Model
from msdmt.forecast.predictions import Predictions
from msdmt.report.charts import chart, short
from msdmt.report.numbers import money
from msdmt.report.page import Block, Page, Section, Table, Text, reading_notes
from msdmt.report.quality import metric_table, quality
from msdmt.report.verdict import verdict

SHIPPED = "msdmt_plus"
_LOOKED_AT_CLOSELY = ("lightgbm", SHIPPED)
_STEPS = {CHURN: "Churn", PAY: "Paying, if staying", AMOUNT: "Amount, if paying"}
_METRICS = {
    "churn": ("auc", "pr_auc", "top_precision", "brier", "calibration_error", "acc", "f1"),
    "payment": ("rmse", "mae", "gini", "revenue_ratio"),
}


def train_report(logs: Logs, model: Model, trial: Trial, fits: Mapping[str, Predictions]) -> Page:
    game = logs.game
    warnings = [*_gaps(logs, model), *warnings_at(logs, trial.cutoff)]
    opening: list[Block] = [
        _protocol(logs, trial, fits[SHIPPED]),
        *verdict(game.name, {name: [fit] for name, fit in fits.items()}, SHIPPED),
        *(Text(text=warning, tone="warning") for warning in warnings),
    ]
    closely = {name: [fits[name]] for name in _LOOKED_AT_CLOSELY}
    backtest = [*_results(logs, trial, fits), *quality(game.name, closely)]
    sections = [
        Section(title="Verdict", blocks=opening),
        Section(title="Backtest", blocks=backtest),
        Section(title="The saved model", blocks=[*_about(model)]),
        Section(title="Reading the logs", blocks=reading_notes(logs.notes)),
    ]
    return Page.about([game], f"Training: {game.name}", sections)


def _gaps(logs: Logs, model: Model) -> Iterator[str]:
    if CHURN not in model.plus.blend.learned:
        yield "Churn is unavailable: among the training players, nobody or everybody churned."
    if logs.game.payments and PAY not in model.plus.blend.learned:
        yield "Payment is unavailable: none of the training players paid."


def _protocol(logs: Logs, trial: Trial, fit: Predictions) -> Text:
    test, days = fit.test, logs.game.windows.label
    outcome = f"{test['churned'].sum():,} churned"
    if logs.game.payments:
        paid = test["payment"].to_numpy()
        outcome += f" and {(paid > 0).sum():,} paid {money(paid.sum())} in all"
    outcome += f" in the next {days} days."
    if trial.split.by == "time":
        unseen = " whom tuning did not see" * (trial.split.test_seed is not None)
        return Text(
            text=f"Backtest in time: trained at {_span(trial.training)}, on labels that end by "
            f"{trial.cutoff}, and tested on all {len(test):,} players of {trial.cutoff}{unseen}. "
            + outcome
        )
    return Text(
        text=f"The logs are too short for a backtest in time, so the test splits by player: "
        f"{len(test):,} players of {trial.cutoff} took no part in training. {outcome} Such a test "
        "cannot show how well a model carries over to a later period.",
        tone="warning",
    )


def _results(logs: Logs, trial: Trial, fits: Mapping[str, Predictions]) -> Iterator[Block]:
    scores = {name: measure(fit) for name, fit in fits.items()}
    labels = fits[SHIPPED].test.select("player", "churned", "payment")
    truth = truth_at(logs.game, trial.cutoff, labels)
    if truth is not None and trial.split.by == "time":
        scores["truth (the ceiling)"] = measure(oracle(truth, trial.split))
    for task, names in _METRICS.items():
        rows = [([method], own) for method, own in scores.items() if own.keys() & names]
        if rows:
            title = (
                f"{logs.game.name}{', simulated' * logs.game.simulated}: {task} at {trial.cutoff}"
            )
            yield metric_table(title, ["Method"], rows, names).model_copy(update={"main": True})
    if not logs.game.payments:
        yield Text(text="Payment is unavailable: the game has no payments table.", tone="aside")


def _about(model: Model) -> Iterator[Block]:
    card, plus = model.card, model.plus
    yield Text(
        text=f"After the backtest, {SHIPPED} was fitted again at {_span(card.cutoffs)}, with "
        f"{len(plus.features.names):,} features. Its labels run up to {card.labels_until}, so it "
        "scores that cutoff and later ones."
    )
    weights = np.array(plus.blend.weights).T
    yield Table(
        title="Weights in the blend",
        columns=["Step", "Trees", "Network"],
        rows=[[_STEPS[s], *(f"{w:.2f}" for w in weights[s])] for s in plus.blend.learned],
        note="Set on validation players. A sum above 1 sharpens forecasts.",
    )
    yield _importance(model)


@chart
def _importance(model: Model) -> tuple[Figure, str]:
    trees, names = model.plus.trees, model.plus.features.names
    families, members = np.unique([family(name) for name in names], return_inverse=True)
    figure = Figure(figsize=(8, 2.2 * len(trees.boosters)))
    panels = figure.subplots(len(trees.boosters), sharex=True, squeeze=False)[:, 0]
    for axes, step in zip(panels, trees.boosters, strict=True):
        shares = 100 * np.bincount(members, trees.importance(step))
        top = [number for number in np.argsort(shares)[-8:] if shares[number]]
        axes.barh(range(len(top)), shares[top])
        axes.set_yticks(range(len(top)), [short(name, 70) for name in families[top]])
        axes.set_title(_STEPS[step])
    panels[-1].set_xlabel("Share of the trees' gain (%)")
    return figure, (
        "What the trees lean on most, with the look-backs of each quantity taken together. These "
        "are associations: changing one need not change what a player does."
    )


def _span(cutoffs: list[date]) -> str:
    if len(cutoffs) == 1:
        return f"the cutoff {cutoffs[0]}"
    return f"{len(cutoffs)} cutoffs from {min(cutoffs)} to {max(cutoffs)}"
