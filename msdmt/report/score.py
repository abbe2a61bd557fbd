"""The files of `msdmt score`: the scores, and a report on whom to act on and what to trust."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from msdmt.data.logs import Logs
from msdmt.forecast.metrics import measure_table
from msdmt.forecast.model.drift import LARGE
from msdmt.forecast.scoring import COVERAGE, PAYER_PERIODS, Scores, monitoring
from msdmt.outputs.spreadsheet import write_csv
from msdmt.report.charts import chart
from msdmt.report.numbers import MISSING, money, plain
from msdmt.report.page import Block, Link, Page, Section, Table, Text, reading_notes
from msdmt.report.quality import metric_table

_LISTED = 15
_STALE_PERIODS = 8
_JUDGED = ("auc", "top_precision", "calibration_error", "gini", "revenue_ratio")


def write_scores(logs: Logs, scores: Scores, earlier: Sequence[Path], folder: Path) -> None:
    """`earlier` is `monitoring.kept` of the folder that earlier scores went to."""
    write_csv(scores.table, folder / "scores.csv")
    scores.table.write_parquet(folder / "scores.parquet")
    monitoring.keep(scores.table, logs, scores.cutoff, folder)
    if scores.lapsed is not None:
        write_csv(scores.lapsed, folder / "lapsed.csv")
    game, card = logs.game, scores.card
    opening = [*_forecast(logs, scores), *_warnings(logs, scores), *_overview(scores)]
    sections = [
        Section(title="Forecast", blocks=opening),
        Section(title="Payers", blocks=[*_payers(logs, scores)]),
        Section(title="Drift", blocks=[*_drift(scores)]),
        Section(title="How earlier scores turned out", blocks=[*_monitoring(logs, earlier)]),
        Section(title="Reading the logs", blocks=reading_notes(logs.notes)),
    ]
    page = Page.about([game], f"Scores: {game.name} at {scores.cutoff}", sections)
    if card.simulated and not game.simulated:
        page.simulated.append(f"the training logs ({card.game})")
    page.save(folder)


def _forecast(logs: Logs, scores: Scores) -> Iterator[Block]:
    table, windows, row = scores.table, logs.game.windows, scores.card.row
    last = scores.cutoff + timedelta(windows.label - 1)
    text = (
        f"{len(table):,} players were active in the {windows.cohort} days before {scores.cutoff}."
    )
    if table["churn_probability"].has_nulls():
        text += f" Churn is unavailable: {row} does not predict it, or had no churn to learn from."
    else:
        leaving = float(table["churn_probability"].sum())
        text += f" About {leaving:,.0f} ({leaving / len(table):.0%}) will not play again by {last}."
    if revenue := scores.revenue:
        text += (
            f" Expected revenue from them by {last} is {money(revenue.value)}, with a "
            f"{COVERAGE:.0%} interval of {money(revenue.low)} to {money(revenue.high)}."
        )
    elif "payments" not in scores.card.shape.tables:
        text += " Payment is unavailable: the model was trained on no payments."
    else:
        text += (
            f" Payment is unavailable: {row} does not predict it, or had no payers to learn from."
        )
    yield Text(text=text, tone="verdict")
    if revenue:
        yield Text(
            text="The interval allows for chance among players, and for swings between periods "
            "as large as those in training. It cannot foresee a sale or a season. Players who "
            "arrive or come back after the cutoff will add to the total.",
            tone="aside",
        )


def _warnings(logs: Logs, scores: Scores) -> list[Block]:
    card, found = scores.card, []
    if card.simulated and not logs.game.simulated:
        found.append("The model was trained on simulated players. Do not act on these scores.")
    elif card.game != logs.game.name:
        found.append(f"The model was trained on {card.game!r}, and these logs have another name.")
    if (age := (scores.cutoff - card.labels_until).days) > _STALE_PERIODS * card.label_days:
        found.append(f"The model's newest labels are {age} days old. Train it again.")
    if lost := [d.feature for d in scores.drift if d.now is None and d.then is not None]:
        found.append(f"Unlike in training, no player has a value for: {'; '.join(lost)}.")
    if shifted := [drift.feature for drift in scores.drift if drift.index >= LARGE]:
        found.append(f"Players differ a lot from those in training, in: {'; '.join(shifted)}.")
    return [Text(text=text, tone="warning") for text in found + scores.warnings]


def _overview(scores: Scores) -> Iterator[Block]:
    table = scores.table
    groups = {"Everyone": table, "Newcomers": table.filter("newcomer")}
    groups["Past payers"] = table.filter("past_payer")
    if "profile" in table:
        named = table.drop_nulls("profile").sort("profile").group_by("profile", maintain_order=True)
        groups |= {f"Profile: {name}": own for (name,), own in named}
    titles = {
        "churn_probability": "Expected churners",
        "pay_probability": "Expected payers",
        "expected_payment": "Expected revenue",
    }
    titles = {column: title for column, title in titles.items() if not table[column].has_nulls()}
    yield Table(
        title=f"Forecast at {scores.cutoff}",
        columns=["Segment", "Players", *titles.values()],
        rows=[
            [name, f"{len(own):,}", *(plain(float(own[column].sum())) for column in titles)]
            for name, own in groups.items()
            if len(own)
        ],
        main=True,
    )
    if "churn_probability" in titles:
        yield _risks(table)
    about = "has a row per player."
    if not (table["churn_reasons"].has_nulls() and table["payment_reasons"].has_nulls()):
        about += " Its reasons are associations in past data, not causes."
    yield Link(text="scores.csv", file="scores.csv", about=about)


@chart
def _risks(table: pl.DataFrame) -> tuple[Figure, str]:
    figure = Figure(figsize=(7, 2.8))
    axes = figure.subplots()
    groups = [table.filter(newcomer=new)["churn_probability"].to_numpy() for new in (False, True)]
    bins = np.linspace(0, 1, 21).tolist()
    axes.hist(groups, bins, stacked=True, rwidth=0.9, label=["Veterans", "Newcomers"])
    axes.set(xlabel="Chance of churn", ylabel="Players", xlim=(0, 1))
    axes.legend()
    return figure, "How the risk of churn is spread over current players."


def _payers(logs: Logs, scores: Scores) -> Iterator[Block]:
    if scores.payers is None or scores.lapsed is None:
        return
    windows = logs.game.windows
    spend = f"Spend, last {PAYER_PERIODS * windows.label} days"
    current = scores.payers.join(scores.table, "player_id").drop_nulls("churn_probability")
    at_risk = current.sort(-pl.col("spend") * pl.col("churn_probability"), "player_id")
    if len(at_risk):
        labels = {"player_id": "Player"}
        if not at_risk["churn_reasons"].has_nulls():
            labels["churn_reasons"] = "What goes with a higher or lower risk"
        shown = at_risk.select(*labels, "spend", "churn_probability")
        yield Table(
            title="Payers most at risk",
            private=True,
            columns=[*labels.values(), spend, "Chance of churn"],
            rows=[[*words, money(paid), f"{p:.0%}"] for *words, paid, p in shown[:_LISTED].rows()],
            labels=len(labels),
            note=f"Of {len(at_risk):,} current players who paid lately, by spend times risk.",
        )
    if len(lapsed := scores.lapsed):
        yield Table(
            title="Payers who have already lapsed",
            private=True,
            columns=["Player", spend, "Last active"],
            rows=[[who, money(paid), str(day or "")] for who, paid, day in lapsed[:_LISTED].rows()],
            note=f"{len(lapsed):,} recent payers, who spent {money(float(lapsed['spend'].sum()))}, "
            f"were not active in the last {windows.cohort} days and so have no score. "
            "All are in lapsed.csv.",
        )
    if scores.payers.is_empty():
        yield Text(text=f"Nobody paid in the last {PAYER_PERIODS * windows.label} days.")


def _drift(scores: Scores) -> Iterator[Block]:
    drifts = sorted(scores.drift, key=lambda drift: -drift.index)
    yield Table(
        title=f"The main features, against the training players of {scores.card.cutoffs[0]}",
        columns=["Feature", "Median then", "Median now", "Shift"],
        rows=[[d.feature, plain(d.then), plain(d.now), f"{d.index:.2f}"] for d in drifts],
        bold=[(row, 3) for row, drift in enumerate(drifts) if drift.index >= LARGE],
        note=f"Shift is the population stability index. Under 0.1 is small. From {LARGE}, check "
        "whether the export or the game has changed, and train again.",
    )
    yield Text(text=f"{scores.unknown_events:.1%} of events have names that the model never saw.")


def _monitoring(logs: Logs, earlier: Sequence[Path]) -> Iterator[Block]:
    judged, notes = monitoring.judge(earlier, logs)
    rows = []
    for past in judged:
        table, churn = past.table, "churn_probability" in past.table
        expected = f"{table['churn_probability'].sum():,.0f}" if churn else MISSING
        counts = [f"{len(table):,}", expected, f"{table['churned'].sum():,}"]
        rows.append(([str(past.cutoff), *counts], measure_table(table)))
    if rows:
        labels = ["Cutoff", "Players", "Expected churners", "Churners"]
        yield metric_table("Earlier scores, against what happened", labels, rows, _JUDGED)
    else:
        yield Text(
            text=f"None can be judged yet. Each cutoff's scores are kept in {monitoring.FOLDER}/; "
            f"score into this folder {logs.game.windows.label} days later to see them here."
        )
    yield from (Text(text=note, tone="warning", private=True) for note in notes)
