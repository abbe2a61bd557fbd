"""Homophily: whether churn and payment cluster in a social graph."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components
from scipy.special import comb


@dataclass(frozen=True)
class Homophily:
    beside_same: float | None
    """The share of positives among the ties of positives."""
    beside_other: float | None
    """The same among the ties of the rest."""
    correlation: float | None
    """Between the two ends of a tie (assortativity): 0 if ties ignore the label, 1 at most."""

    @property
    def degree(self) -> str:
        """How much the label clusters, as an adverb."""
        value = self.correlation or 0
        return "hardly" if value < 0.02 else "mildly" if value < 0.1 else "clearly"


def most_assortative(found: dict[str, Homophily]) -> str:
    """The relation whose ties are most alike. One with no assortativity counts as 0."""
    return max(found, key=lambda name: found[name].correlation or 0)


def homophily(graph: sparse.csr_array, positive: np.ndarray) -> Homophily:
    ties, to_positive = np.diff(graph.indptr), graph @ positive.astype(np.float64)
    same, other = (
        float(to_positive[mask].sum() / ties[mask].sum()) if ties[mask].any() else None
        for mask in (positive, ~positive)
    )
    # For a yes-or-no label on symmetric ties, the correlation is exactly this difference.
    return Homophily(same, other, None if same is None or other is None else same - other)


def rate_by_ties(graph: sparse.csr_array, positive: np.ndarray) -> np.ndarray:
    """The rate of positives among players of whom 0, 1, 2 or 3 of three random ties are positive.

    A share of all ties would mislead: players with few have extreme shares, and churn more.
    NaN where the chances add up to too few players.
    """
    ties, some = np.diff(graph.indptr), graph @ positive.astype(np.float64)
    ways = np.array([comb(some, k) * comb(ties - some, 3 - k) for k in range(4)])
    chances = ways / ways.sum(axis=0).clip(1)
    players = chances.sum(axis=1)
    return chances @ positive / np.where(players >= 15, players, np.nan)


def neighbourhood(
    graph: sparse.csr_array, size: int, ties: int
) -> tuple[np.ndarray, sparse.csr_array]:
    """A connected sample that can be drawn: up to `size` players, each choosing `ties` of theirs.

    It is drawn without looking at any label.
    """
    rng = np.random.default_rng(0)
    _, parts = connected_components(graph, directed=False)
    sizes = np.bincount(parts)
    nodes: list[int] = []
    for part in np.argsort(-sizes, kind="stable")[: (sizes > 1).sum()]:
        start = rng.choice(np.flatnonzero(parts == part))
        nodes += list(breadth_first_order(graph, start, return_predecessors=False))
        if len(nodes) >= size:
            break
    players = np.array(nodes[:size])
    among = graph[players][:, players]
    kept = sparse.lil_array(among.shape)
    for row, others in enumerate(np.split(among.indices, among.indptr[1:-1])):
        kept[row, rng.permutation(others)[:ties]] = 1
    return players, sparse.csr_array(kept.maximum(kept.T))
