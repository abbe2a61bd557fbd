"""A game's size at one cutoff, in the terms of the MSDMT paper's Table I."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from msdmt.data.days import before
from msdmt.data.features import derived_features
from msdmt.data.graphs import ties_at
from msdmt.data.labels import cohort_summary, labels_at
from msdmt.data.logs import Logs
from msdmt.data.sequences import event_names_at


@dataclass(frozen=True)
class RelationSize:
    edges: int
    """Among the cohort in the social window: ordered pairs if directed, else unordered."""
    directed: bool
    weighted: bool
    rows: int
    dangling: int
    """How many of the window's rows name a player outside the cohort."""


@dataclass(frozen=True)
class TableOne:
    features: int
    event_types: int
    """In the cohort's observation window."""
    mean_day_length: float | None
    """Events on the cohort's non-empty days in the observation window."""
    players: int
    churners: int
    payers: int | None
    relations: dict[str, RelationSize]


def table_one(logs: Logs, cutoff: date) -> TableOne:
    labels = labels_at(logs, cutoff)
    players, summary = labels["player"], cohort_summary(logs.game, cutoff, labels)
    days = logs.daily.filter(
        before(cutoff, logs.game.windows.observe),
        pl.col("player").is_in(players.implode()),
        pl.col("events") > 0,
    )
    relations = {}
    for name, relation in logs.game.relations.items():
        ties = ties_at(logs, name, cutoff, players)
        edges = ties.pairs(relation.directed).nnz // (1 if relation.directed else 2)
        weighted = relation.weight is not None
        relations[name] = RelationSize(edges, relation.directed, weighted, ties.rows, ties.dangling)
    return TableOne(
        features=len(derived_features(logs) + logs.portrait_features),
        event_types=len(event_names_at(logs, cutoff, players)),
        mean_day_length=days.select(pl.mean("events")).collect().item(),
        players=summary["players"],
        churners=summary["churners"],
        payers=summary["payers"],
        relations=relations,
    )
