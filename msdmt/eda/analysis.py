"""How those who leave, stay and pay differed before the cutoff: the MSDMT paper's Section IV."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components
from scipy.special import comb

from msdmt.data.days import within
from msdmt.data.logs import Logs
from msdmt.data.snapshot import Snapshot, latest

_TOTALLED = ("events", "sessions", "minutes", "active_hours", "purchases", "spend")
_ALIKE = 0.8


@dataclass(frozen=True)
class Homophily:
    beside_same: float | None
    """The share of positives among the ties of positives."""
    beside_other: float | None
    """The same among the ties of the rest."""
    correlation: float | None
    """Between the two ends of a tie (assortativity): 0 if ties ignore the label, 1 at most."""


@dataclass(frozen=True)
class Study:
    """A cohort's snapshot beside its labels."""

    logs: Logs
    cutoff: date
    snapshot: Snapshot
    labels: pl.DataFrame

    @cached_property
    def churned(self) -> np.ndarray:
        return self.labels["churned"].to_numpy()

    @cached_property
    def payment(self) -> np.ndarray:
        return self.labels["payment"].fill_null(0).to_numpy()

    @cached_property
    def groups(self) -> dict[str, np.ndarray]:
        """Masks of the paper's three groups, or of two with no payments. Some may be empty."""
        paid = self.payment > 0
        if not self.logs.game.payments:
            return {"Churned": self.churned, "Stayed": ~self.churned}
        return {"Churned": self.churned, "Stayed, not paying": ~self.churned & ~paid, "Paid": paid}

    @cached_property
    def later(self) -> pl.DataFrame:
        """Each player's active days and minutes in the label window."""
        window = within(self.cutoff, self.cutoff + timedelta(self.logs.game.windows.label))
        totals = self.logs.daily.filter(window).group_by("player")
        played = totals.agg(days=pl.len(), minutes=pl.sum("minutes")).collect()
        return self.labels.join(played, on="player", how="left", maintain_order="left").fill_null(0)

    @cached_property
    def traits(self) -> dict[str, np.ndarray]:
        """One number a player for each feature: a count's total, or else the last known value."""
        portrait, played = self.snapshot.portrait, self.snapshot.day_lengths > 0
        derived = len(self.snapshot.features) - len(self.logs.portrait_features)
        traits = {"active days": played.sum(axis=1).astype(float)}
        for number, name in enumerate(self.snapshot.features):
            values = portrait[:, :, number]
            if number >= derived:
                traits[f"{name} (latest)"] = latest(values)
            elif name in _TOTALLED:
                traits[f"{name} (total)"] = values.sum(axis=1)
            else:
                traits[f"{name} (latest)"] = latest(np.where(played, values, np.nan))
        return traits

    def separation(self, values: np.ndarray, group: np.ndarray) -> float | None:
        """The AUC of a trait for one group against the rest, where the trait is known."""
        known = np.isfinite(values)
        inside = group[known]
        return auc(values[known], inside) if inside.any() and not inside.all() else None

    def telling_traits(self, count: int) -> list[str]:
        """The best at telling each group from the rest, in turn, skipping near copies."""
        varied = {
            name: values
            for name, values in self.traits.items()
            if len(np.unique(values[np.isfinite(values)])) > 1
        }

        def ranked(group: np.ndarray) -> list[str]:
            found = {name: self.separation(values, group) for name, values in varied.items()}
            return sorted(varied, key=lambda n: -abs(0.5 - (0.5 if (a := found[n]) is None else a)))

        orders = [ranked(group) for group in (self.churned, self.payment > 0) if group.any()]
        chosen: dict[str, np.ndarray] = {}
        for name in (name for names in zip(*orders, strict=True) for name in names):
            ranks = pl.Series(np.nan_to_num(varied[name], nan=-np.inf)).rank().to_numpy()
            if all(abs(np.corrcoef(ranks, other)[0, 1]) < _ALIKE for other in chosen.values()):
                chosen[name] = ranks
            if len(chosen) == count:
                break
        return list(chosen)

    @cached_property
    def event_counts(self) -> sparse.csr_array:
        """[players, event types] over the observation window."""
        types, rows = len(self.snapshot.event_names), []
        for events in self.sequences:
            counts = np.bincount(events, minlength=types)
            rows.append((np.flatnonzero(counts), counts[counts > 0]))
        starts = np.cumsum([0, *(len(columns) for columns, _ in rows)])
        columns, counts = map(np.concatenate, zip(*rows, strict=True))
        return sparse.csr_array((counts, columns, starts), (len(rows), types))

    @cached_property
    def sequences(self) -> list[np.ndarray]:
        return np.split(self.snapshot.events, self.snapshot.day_lengths.sum(axis=1).cumsum()[:-1])

    def top_events(self, group: np.ndarray, count: int) -> pl.DataFrame:
        """The events whose share of a player's play is furthest above the other players'.

        Every player weighs the same, so that one bot does not speak for a group.
        """
        counts = self.event_counts
        totals = counts.sum(axis=1)
        inside, outside = (
            (mask / totals.clip(1)) @ counts / max(1, (mask & (totals > 0)).sum())
            for mask in (group, ~group)
        )
        events = pl.DataFrame(
            {"event": self.snapshot.event_names, "inside": inside, "outside": outside}
        )
        # Roots make a doubling of a rare event count as much as a nudge to a common one.
        excess = pl.col("inside").sqrt() - pl.col("outside").sqrt()
        return events.filter(excess > 0).sort(-excess, "event").head(count)


def auc(scores: np.ndarray, positive: np.ndarray) -> float:
    """The chance that a positive outscores a negative, ties counting half."""
    negatives = np.sort(scores[~positive])
    below = sum(np.searchsorted(negatives, scores[positive], side) for side in ("left", "right"))
    return float(np.mean(below) / 2 / len(negatives))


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
