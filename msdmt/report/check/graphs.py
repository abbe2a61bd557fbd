"""Figures of the check report on relations: whether churn and payment cluster in them."""

import networkx as nx
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from msdmt.eda.analysis import Cohort
from msdmt.eda.social import Homophily, homophily, most_assortative, neighbourhood, rate_by_ties
from msdmt.report.charts import BLUE, PALE, RED, chart, short
from msdmt.report.page import Block, Table, Text

DRAWN_PLAYERS, DRAWN_TIES = 400, 3


def social_blocks(cohort: Cohort) -> list[Block]:
    graphs = {name: graph for name, graph in cohort.snapshot.graphs.items() if graph.nnz}
    if not graphs:
        return [Text(text="Unavailable: no relation ties two players of the cohort.")]
    found = {
        outcome: {name: homophily(graph, positive) for name, graph in graphs.items()}
        for outcome, positive in cohort.outcomes.items()
    }
    table = Table(
        title="Homophily",
        columns=[
            "Relation",
            "Outcome",
            "Among ties of those who did",
            "Among ties of those who did not",
            "Assortativity",
        ],
        rows=[[name, key, *_figures(found[key][name])] for key in found for name in graphs],
        labels=2,
        note="How common each outcome is among a player's ties. Assortativity is the correlation "
        "between the two ends of a tie: 0 if ties ignore the outcome, 1 if they never cross it. "
        "It is unavailable where one side has no ties.",
    )
    clusters = [
        _verdict(word, each)
        for word, each in zip(("churn", "payment"), found.values(), strict=False)
        if any(one.correlation is not None for one in each.values())
    ]
    verdict = Text(text="; ".join(clusters).capitalize() + ".", tone="verdict")
    rates = {
        outcome: np.array([rate_by_ties(graph, positive) for graph in graphs.values()])
        for outcome, positive in cohort.outcomes.items()
    }
    known = {outcome: each for outcome, each in rates.items() if np.isfinite(each).any()}
    lines = [_by_neighbours(list(graphs), known)] if known else []
    blocks: list[Block] = [table, *lines, _drawing(cohort, most_assortative(found["churned"]))]
    return [verdict, *blocks] if clusters else blocks


def _verdict(word: str, found: dict[str, Homophily]) -> str:
    top = found[most_assortative(found)]
    value = top.correlation or 0
    return f"{word} {top.degree} clusters among ties (assortativity up to {value:.3f})"


def _figures(found: Homophily) -> list[str]:
    figures = ((found.beside_same, ".1%"), (found.beside_other, ".1%"), (found.correlation, ".3f"))
    return ["unavailable" if value is None else format(value, form) for value, form in figures]


@chart
def _by_neighbours(relations: list[str], outcomes: dict[str, np.ndarray]) -> tuple[Figure, str]:
    figure = Figure(figsize=(4.8 * len(outcomes) + 1.4, 3))
    panels = figure.subplots(1, len(outcomes), squeeze=False)[0]
    for axes, (outcome, rates) in zip(panels, outcomes.items(), strict=True):
        axes.plot(rates.T, "o-", markersize=4)
        axes.set(xlabel=f"How many of three random ties {outcome}", ylabel=f"Players who {outcome}")
        axes.set(xticks=range(4), xlim=(-0.2, 3.2), ylim=(0, None))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    names = [short(name, 20) for name in relations]
    figure.legend(panels[0].lines, names, loc="outside right center")
    return figure, (
        "Among players with three ties or more. A line that rises means that the outcome clusters "
        "in that relation. Both axes are from the label window: more than a model could know."
    )


@chart
def _drawing(cohort: Cohort, relation: str) -> tuple[Figure, str]:
    players, ties = neighbourhood(cohort.snapshot.graphs[relation], DRAWN_PLAYERS, DRAWN_TIES)
    layout = nx.forceatlas2_layout(
        nx.from_scipy_sparse_array(ties),
        max_iter=150,
        seed=0,
        weight=None,
        strong_gravity=True,
        gravity=0.05,
    )
    places = np.array([layout[node] for node in range(len(players))])
    churned, payment = cohort.churned[players], cohort.payment[players]
    views = [{"Stayed": (~churned, BLUE, 12), "Churned": (churned, RED, 24)}]
    if cohort.logs.game.payments:
        middle = np.median(cohort.payment[cohort.payment > 0]) if cohort.payment.any() else 0
        views.append(
            {
                "Did not pay": (payment == 0, "#aab4c0", 12),
                f"Paid up to {middle:,.2f}": ((payment > 0) & (payment <= middle), "#5fcfa9", 24),
                "Paid more": (payment > middle, "#00563f", 30),
            }
        )
    figure = Figure(figsize=(5.5 * len(views) + 2 * (len(views) == 1), 5.5))
    for axes, view in zip(figure.subplots(1, len(views), squeeze=False)[0], views, strict=True):
        lines = places[np.transpose(ties.nonzero())]
        axes.add_collection(
            LineCollection(list(lines), color=PALE, linewidth=0.5, zorder=0, rasterized=True)
        )
        for name, (mask, colour, size) in view.items():
            axes.scatter(*places[mask].T, size, colour, label=name, linewidths=0)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3)
        axes.set_axis_off()
    return figure, (
        f"{len(players)} neighbouring players in {short(relation)!r}, the relation in which churn "
        f"clusters most. They are picked without regard to outcome, with {DRAWN_TIES} ties chosen "
        "for each."
    )
