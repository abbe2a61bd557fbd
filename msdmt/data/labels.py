"""Who is in the cohort at a cutoff, and what they went on to do."""

from datetime import date, timedelta
from typing import Any

import polars as pl

from msdmt.data.cutoffs import require_labels
from msdmt.data.daily import active, net
from msdmt.data.days import before, within
from msdmt.data.game import Game
from msdmt.data.logs import Logs

LARGEST_PAYMENT = "largest_payment"


def cohort(logs: Logs, cutoff: date) -> list[str]:
    return active(logs.daily, before(cutoff, logs.game.windows.cohort)).to_list()


def labels_at(logs: Logs, cutoff: date) -> pl.DataFrame:
    """player, churned and payment, in cohort order. With no payments table, payment is null."""
    require_labels(logs, cutoff)
    window = within(cutoff, cutoff + timedelta(logs.game.windows.label))
    labels = pl.DataFrame({"player": cohort(logs, cutoff)}, {"player": pl.String})
    stayed = pl.col("player").is_in(active(logs.daily, window).implode())
    labels = labels.with_columns(churned=~stayed)
    if logs.payments is None:
        return labels.with_columns(payment=pl.lit(None, pl.Float64))
    paid = logs.payments.filter(window).group_by("player").agg(payment=net(pl.col("amount")))
    return labels.join(paid, on="player", how="left", maintain_order="left").fill_null(0.0)


def training_labels(logs: Logs, cutoff: date) -> pl.DataFrame:
    """The labels and the window's largest single payment, by which a wild one is recognised."""
    labels = labels_at(logs, cutoff)
    if logs.payments is None:
        return labels
    paid = logs.payments.filter(within(cutoff, cutoff + timedelta(logs.game.windows.label)))
    largest = paid.group_by("player").agg(pl.col("amount").abs().max().alias(LARGEST_PAYMENT))
    return labels.join(largest, "player", "left", maintain_order="left")


def cohort_summary(game: Game, cutoff: date | None, labels: pl.DataFrame | None) -> dict[str, Any]:
    """A row of cohorts.csv. What is unavailable is None."""
    row = dict.fromkeys(("players", "churners", "payers", "revenue"))
    if labels is not None:
        row |= {"players": len(labels), "churners": labels["churned"].sum()}
        if game.payments:
            revenue = labels.select(net(pl.col("payment"))).item()
            row |= {"payers": (labels["payment"] > 0).sum(), "revenue": revenue}
    return {"game": game.name, "cutoff": cutoff, **row, "simulated": game.simulated}
