"""Each profile's transition graph, drawn for the page and exported for Gephi."""

from collections import Counter
from math import cos, pi, sin, sqrt
from pathlib import Path

import networkx as nx
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from msdmt.profiles.analysis.summary import Profile, distinctive_moves, pooled_graph
from msdmt.profiles.analysis.transitions import heaviest, shared_moves
from msdmt.profiles.findings import ProfileFindings
from msdmt.report.charts import BLUE, GREY, RED, chart, short
from msdmt.report.numbers import percent
from msdmt.report.page import Block, Bullets, Link, Section, Text
from msdmt.report.profile.words import description

MOST_NODES = 26
MOST_EDGES = 50
FEWEST_EDGES = 8


def gexf_name(number: int) -> str:
    return f"graphs/profile-{number}.gexf"


def write_gexf(profile: Profile, edge_share: float, path: Path) -> None:
    graph = shared_moves(profile.graph, edge_share)
    graph.name = " ".join(profile.name.split())
    top = max(weight for _, weight in graph.nodes(data="weight"))
    for node, (x, y) in _ring(dict.fromkeys(_chain(graph, list(graph)), 1.0)).items():
        size = 5 + 35 * sqrt(graph.nodes[node]["weight"] / top)
        graph.nodes[node]["viz"] = {"size": size, "position": {"x": 400 * x, "y": 400 * y, "z": 0}}
    path.parent.mkdir(exist_ok=True)
    nx.write_gexf(graph, path)


def profile_sections(findings: ProfileFindings) -> list[Section]:
    everyone = pooled_graph(findings.profiles)
    sections = []
    for number, profile in enumerate(findings.profiles, 1):
        marked = distinctive_moves(profile, findings.profiles)
        picture = _drawing(profile.graph, everyone, marked, findings.choices.graphs.edge_share)
        link = Link(text="This graph as GEXF", file=gexf_name(number), about="for Gephi.")
        size, habits = description(findings, profile)
        blocks: list[Block] = [Text(text=size), Bullets(lines=habits), picture, link]
        sections.append(Section(title=profile.name, blocks=blocks))
    return sections


def _chain(graph: nx.DiGraph, nodes: list[str]) -> list[str]:
    """The nodes in an order that puts the busiest moves between neighbours."""
    runs = {node: [node] for node in nodes}
    for a, b in heaviest(graph.subgraph(nodes), 20 * MOST_NODES):
        if runs[a][-1] == a and runs[b][0] == b and runs[a] is not runs[b]:
            joined = runs[a] + runs[b]
            runs.update(dict.fromkeys(joined, joined))
    return [node for first in nodes if runs[first][0] == first for node in runs[first]]


def _ring(room: dict[str, float]) -> dict[str, tuple[float, float]]:
    """Points on a circle, in order, each with its share of the way round."""
    sizes = np.array(list(room.values()))
    angles = 2 * pi * (sizes.cumsum() - sizes / 2) / sizes.sum()
    return {node: (sin(angle), cos(angle)) for node, angle in zip(room, angles, strict=True)}


@chart
def _drawing(
    graph: nx.DiGraph, everyone: nx.DiGraph, marked: set[tuple[str, str]], share: float
) -> tuple[Figure, str]:
    weights = dict(graph.nodes(data="weight"))
    nodes = sorted(weights, key=lambda node: -weights[node])[:MOST_NODES]
    shared = shared_moves(graph, share)
    solid = heaviest(shared.subgraph(nodes), MOST_EDGES)
    extra = heaviest(graph.subgraph(nodes), FEWEST_EDGES) if len(solid) < FEWEST_EDGES else []
    edges = list(dict.fromkeys([*solid, *extra]))
    degree = Counter(node for edge in edges for node in edge)
    nodes = [node for node in nodes if degree[node]] or nodes
    # Ordered by everyone's moves, so that activities keep their order from profile to profile.
    at = _ring({node: 3 + min(degree[node], 6) for node in _chain(everyone, sorted(nodes))})
    radius = {node: 3 + 10 * sqrt(weights[node] / weights[nodes[0]]) for node in nodes}
    top = max((graph.edges[edge]["weight"] for edge in edges), default=1)

    height = min(5.4, 2.8 + 0.17 * len(nodes))
    figure, rim = Figure(figsize=(10.5, height)), height / (height - 1.2)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-1.6, 1.6), ylim=(-rim, rim))
    axes.set_axis_off()
    for a, b in reversed(edges):
        weight = graph.edges[a, b]["weight"]
        colour, width = RED if (a, b) in marked else GREY, 0.4 + 5 * (weight / top) ** 0.8
        style = "solid" if (a, b) in solid else "dashed"
        if a == b:
            size = (2 * radius[a] + width + 4) ** 2
            axes.scatter(*at[a], size, facecolors="none", edgecolors=colour, lw=width, ls=style)
            continue
        arrow = FancyArrowPatch(
            at[a],
            at[b],
            arrowstyle="-|>",
            connectionstyle="arc3,rad=0.18",
            mutation_scale=8 + width,
            shrinkA=radius[a] + 2,
            shrinkB=radius[b] + 2,
        )
        arrow.set(color=colour, lw=width, ls=style, joinstyle="miter", capstyle="butt")
        axes.add_artist(arrow)
    for place, (node, (x, y)) in enumerate(at.items()):
        axes.scatter(x, y, (2 * radius[node]) ** 2, BLUE, zorder=3, lw=0)
        away = radius[node] + 9
        side = "center" if abs(x) < 0.45 else "left" if x > 0 else "right"
        stagger = 10 * (side == "center") * (place % 2)  # neighbours there share a line
        offset = (away * x, (away * 1.15 + stagger) * y)
        name = short(node, 22, lines=2)
        axes.annotate(name, (x, y), offset, textcoords="offset points", ha=side, va="center")

    caption = (
        f"Solid arrows are moves that at least {percent(share)} of these players make; a ring is "
        "an activity repeated. Thicker and larger is more often. Orange moves are over twice as "
        "common here as among other players."
    )
    if len(edges) > len(solid):
        caption += " Few moves are that widely shared, so the commonest others are dashed."
    if len(graph) > len(nodes):
        caption += f" Of {len(graph):,} activities, those with no such move are left out."
    if shared.number_of_edges() > len(solid):
        caption += f" {len(solid)} of the {shared.number_of_edges():,} shared moves are drawn."
    return figure, caption
