"""Each profile's size and mean pattern rates, and how it differs from the others."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import networkx as nx
import numpy as np
import polars as pl

from msdmt.patterns.sequences import ARROW, Pattern, Sequences
from msdmt.profiles.assignment import rates_of
from msdmt.profiles.clustering.scaling import KNEE, compress
from msdmt.profiles.saved import Definition

NOTABLE = 1.5
"""The ratio between a profile's rate and the other players' above which they differ."""
Difference = tuple[Pattern, float, float]
"""A pattern, a profile's rate of it, and the other players' rate."""


@dataclass(frozen=True)
class Profile:
    name: str
    players: int
    sessions: int
    steps: int
    loadings: np.ndarray
    """The players' mean rate of each of the definition's patterns."""
    graph: nx.DiGraph
    """Every move; see `transitions`."""


def summarise_profiles(
    sequences: Sequences,
    definition: Definition,
    index: np.ndarray,
    names: list[str],
    graphs: list[nx.DiGraph],
) -> list[Profile]:
    """`index` is each player's position in `names`."""
    rates = np.zeros((len(names), len(definition.patterns)))
    for rows, part in sequences.parts():
        rates += np.eye(len(names))[index[rows]].T @ rates_of(part, definition)
    players, sessions, steps = (
        np.bincount(index, weights).astype(int).tolist()
        for weights in (None, sequences.n_sequences, sequences.sizes)
    )
    loadings = rates / np.array(players)[:, None]
    return list(map(Profile, names, players, sessions, steps, loadings, graphs))


def profile_table(profiles: Sequence[Profile], definition: Definition) -> pl.DataFrame:
    rows = []
    for each in profiles:
        more, _ = differences(each, profiles, definition.patterns)
        top = ARROW.join(more[0][0]) if more else None
        share = each.players / sum(profile.players for profile in profiles)
        means = each.sessions / each.players, each.steps / each.sessions
        rows.append((each.name, each.players, share, *means, top))
    names = ["profile", "players", "share", "sessions_per_player", "steps_per_session"]
    table = pl.DataFrame(rows, [*names, "top_pattern"], orient="row")
    return table.with_columns(pl.col("top_pattern").cast(str).replace(definition.pattern_names))


def differences(
    profile: Profile, profiles: Sequence[Profile], patterns: Sequence[Pattern]
) -> tuple[list[Difference], list[Difference]]:
    """What the profile does more than the other players, and what less; the largest first."""
    if not (others := [other for other in profiles if other is not profile]):
        return [], []
    # Averaged on the log scale, or one small profile of bots would set the norm for everyone.
    logs = [compress(other.loadings) for other in others]
    rest = KNEE * np.expm1(np.average(logs, axis=0, weights=[other.players for other in others]))
    order = np.argsort(-np.abs(compress(profile.loadings) - compress(rest)), kind="stable")
    rows = [(patterns[i], profile.loadings[i], rest[i]) for i in order]
    return [r for r in rows if r[1] > NOTABLE * r[2]], [r for r in rows if r[2] > NOTABLE * r[1]]


def pooled_graph(profiles: Sequence[Profile]) -> nx.DiGraph:
    """The moves per session of all these players together."""
    moves: Counter[tuple[str, str]] = Counter()
    sessions = sum(profile.sessions for profile in profiles)
    for profile in profiles:
        for a, b, weight in profile.graph.edges(data="weight"):
            moves[a, b] += weight * profile.sessions / sessions
    return nx.DiGraph([(a, b, {"weight": weight}) for (a, b), weight in moves.items()])


def distinctive_moves(profile: Profile, profiles: Sequence[Profile]) -> set[tuple[str, str]]:
    """The moves that the profile makes over twice as often as the other players."""
    others = pooled_graph([other for other in profiles if other is not profile])
    usual, moves = nx.get_edge_attributes(others, "weight"), profile.graph.edges(data="weight")
    return {(a, b) for a, b, weight in moves if usual and weight > 2 * usual.get((a, b), 0)}


def main_loops(
    loops: Mapping[Pattern, np.ndarray], profiles: Sequence[Profile], most: int
) -> list[Pattern]:
    """The `most` commonest loops and each profile's own commonest, by laps in all."""
    sessions = np.array([profile.sessions for profile in profiles])
    by_total = sorted(loops, key=lambda lap: -loops[lap] @ sessions)
    own = [list(loops)[i] for i in np.argmax(list(loops.values()), axis=0)]
    return [lap for rank, lap in enumerate(by_total) if rank < most or lap in own]


def is_core_loop(lap: Pattern, profiles: Sequence[Profile], share: float) -> bool:
    """Whether at least `share` of every profile's players make each of its moves."""
    moves = (p.graph.get_edge_data(*move) for p in profiles for move in pairwise(lap))
    return all(move and move["players"] >= share for move in moves)
