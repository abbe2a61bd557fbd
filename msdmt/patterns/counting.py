"""How often each player shows given patterns. Overlapping occurrences all count."""

from collections.abc import Iterator, Sequence

import numpy as np

from msdmt.data.codes import changes
from msdmt.patterns.sequences import Pattern, Sequences, following

PART_CELLS = 1 << 21


def count_patterns(sequences: Sequences, patterns: Sequence[Pattern], gap: int = 0) -> np.ndarray:
    """float32 [players, patterns]. With a gap, matches that end on the same step are one."""
    counts = np.empty((len(sequences.n_sequences), len(patterns)), np.float32)
    for players, part in count_in_parts(sequences, patterns, gap):
        counts[players] = part
    return counts


def count_in_parts(
    sequences: Sequences, patterns: Sequence[Pattern], gap: int = 0
) -> Iterator[tuple[slice, np.ndarray]]:
    """The rows of `count_patterns` a few at a time, for when all would not fit in memory."""
    symbols, children, leaves = _tree(patterns, sequences.names)
    nodes_in_all, width = children.shape
    children = children.ravel()
    for players, part in sequences.parts(max(1, PART_CELLS // nodes_in_all)):
        steps, lasts, rows = symbols[part.steps], part.lasts(), part.owners() * nodes_in_all
        ends, nodes = np.arange(len(steps)), children[steps]
        cells = [rows[:0]]
        while len(alive := np.flatnonzero(nodes)):
            ends, nodes = ends[alive], nodes[alive]
            if gap:
                places = np.sort(nodes * len(steps) + ends)
                nodes, ends = np.divmod(places[changes(places)], len(steps))
            cells.append(rows[ends] + nodes)
            which, ends = following(ends, lasts, gap)
            nodes = children[nodes[which] * width + steps[ends]]
        counts = np.bincount(np.concatenate(cells), minlength=len(part.n_sequences) * nodes_in_all)
        yield players, counts.reshape(-1, nodes_in_all).take(leaves, axis=1)


def _tree(patterns: Sequence[Pattern], names: list[str]) -> tuple[np.ndarray, ...]:
    """The patterns' prefix tree: each name's symbol, `children[node, symbol]`, each one's node.

    Node 0 is the root, and as a child means none. Symbol 0 is any step that no pattern has.
    """
    symbols: dict[str, int] = {}
    edges: dict[tuple[int, int], int] = {}
    leaves = []
    for pattern in patterns:
        node = 0
        for step in pattern:
            symbol = symbols.setdefault(step, len(symbols) + 1)
            node = edges.setdefault((node, symbol), len(edges) + 1)
        leaves.append(node)
    children = np.zeros((len(edges) + 1, len(symbols) + 1), np.int64)
    for edge, child in edges.items():
        children[edge] = child
    known = np.array([symbols.get(name, 0) for name in names], np.int64)
    return known, children, np.array(leaves, np.int64)
