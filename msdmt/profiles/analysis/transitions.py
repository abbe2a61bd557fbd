"""Each profile's transition graph, of moves from one activity to the next, and its loops."""

from collections.abc import Sequence
from itertools import pairwise

import networkx as nx
import numpy as np
import polars as pl

from msdmt.patterns.counting import count_in_parts
from msdmt.patterns.sequences import Pattern, Sequences, following

LOOP_EDGES = 60
LOOP_STEPS = 4
LOOP_CANDIDATES = 200


def transition_graphs(activities: Sequences, profiles: np.ndarray) -> list[nx.DiGraph]:
    """A graph of every move for each of the profiles 0, 1, ...

    A `weight` is times per session. `players` is the share of the profile who did it at all.
    """
    tallies = []
    for rows, part in activities.parts():
        at, to = following(np.arange(len(part.steps)), part.lasts(), 0)
        target = np.full(len(part.steps), -1)  # a session's last step leads nowhere
        target[at] = part.steps[to]
        owner = part.owners()
        moves = {"profile": profiles[rows][owner], "source": part.steps, "target": target}
        tallies.append(
            pl.DataFrame(moves | {"owner": owner})
            .group_by(*moves)
            .agg(times=pl.len().cast(pl.Int64), players=pl.col("owner").n_unique())
        )
    tally = pl.concat(tallies).group_by("profile", "source", "target").sum()
    sessions, players = np.bincount(profiles, activities.n_sequences), np.bincount(profiles)
    graphs = [nx.DiGraph() for _ in players]
    names = activities.names
    nodes = tally.group_by("profile", "source").agg(pl.col("times").sum())
    for profile, source, times in nodes.sort(pl.all()).iter_rows():
        graphs[profile].add_node(names[source], weight=float(times / sessions[profile]))
    edges = tally.filter(pl.col("target") >= 0).sort(pl.all())
    for profile, source, target, times, movers in edges.iter_rows():
        weight, share = float(times / sessions[profile]), float(movers / players[profile])
        graphs[profile].add_edge(names[source], names[target], weight=weight, players=share)
    return graphs


def shared_moves(graph: nx.DiGraph, share: float) -> nx.DiGraph:
    """Every activity, and the moves that at least this share of the players make."""
    kept = graph.copy()
    kept.remove_edges_from([(a, b) for a, b, made in graph.edges(data="players") if made < share])
    return kept


def heaviest(graph: nx.DiGraph, most: int) -> list[tuple[str, str]]:
    return sorted(graph.edges, key=lambda edge: -graph.edges[edge]["weight"])[:most]


def loop_rates(
    activities: Sequences, profiles: np.ndarray, graphs: Sequence[nx.DiGraph]
) -> dict[Pattern, np.ndarray]:
    """Each loop in any of the graphs, with the laps that each profile completes per session."""
    bounds: dict[Pattern, float] = {}
    for graph in graphs:
        main = nx.DiGraph([(a, b) for a, b in heaviest(graph, LOOP_EDGES) if a != b])
        for cycle in nx.simple_cycles(main, length_bound=LOOP_STEPS):
            loop = min(_laps(tuple(cycle)))[:-1]
            weakest = min(graph.edges[edge]["weight"] for edge in pairwise([*loop, loop[0]]))
            bounds[loop] = max(weakest, bounds.get(loop, 0))
    loops = sorted(bounds, key=lambda loop: (-bounds[loop], loop))[:LOOP_CANDIDATES]
    laps = [lap for loop in loops for lap in _laps(loop)]
    counts = np.zeros((len(graphs), len(laps)))
    for rows, part in count_in_parts(activities, laps):
        counts += np.eye(len(graphs))[profiles[rows]].T @ part
    rates = dict(zip(laps, counts.T / np.bincount(profiles, activities.n_sequences), strict=True))
    # Going round twice passes every starting point, so take the best one and not their sum.
    best = [max(_laps(loop), key=lambda lap: rates[lap].sum()) for loop in loops]
    return {lap: rates[lap] for lap in best if rates[lap].any()}


def _laps(loop: Pattern) -> list[Pattern]:
    """Once round the loop and back to the start, from each of its steps."""
    return [loop[i:] + loop[: i + 1] for i in range(len(loop))]
