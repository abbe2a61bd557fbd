"""Drift: how far today's features are from those that a model was trained on."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from msdmt.data.snapshot import Snapshot
from msdmt.forecast.model.card import Reference

LARGE = 0.25
"""The customary level at which a population stability index is a large shift."""


@dataclass(frozen=True)
class Drift:
    feature: str
    index: float
    """The population stability index, less what sampling alone would give."""
    then: float | None
    now: float | None
    """Medians."""


def reference(values: np.ndarray) -> Reference:
    known = values[~np.isnan(values)]
    edges = np.unique(np.percentile(known, range(10, 100, 10))).tolist() if len(known) else []
    return Reference(edges=edges, counts=_counts(known, edges).tolist(), median=_median(known))


def drift(feature: str, trained: Reference, values: np.ndarray) -> Drift:
    known = values[~np.isnan(values)]
    counts = np.array([trained.counts, _counts(known, trained.edges)]) + 0.5
    then, now = counts / counts.sum(axis=1, keepdims=True)
    noise = 2 * len(trained.edges) * (1 / counts.sum(axis=1)).sum()
    index = max(0.0, float((now - then) @ np.log(now / then) - noise))
    return Drift(feature, index, trained.median, _median(known))


def unknown_share(snapshot: Snapshot, known: Collection[str]) -> float:
    """The share of events whose names are not among `known`."""
    names = set(known)
    new = np.array([name not in names for name in snapshot.event_names], bool)
    return float(new[snapshot.events].mean()) if new.any() else 0.0


def _counts(values: np.ndarray, edges: list[float]) -> np.ndarray:
    return np.bincount(np.searchsorted(edges, values), minlength=len(edges) + 1)


def _median(values: np.ndarray) -> float | None:
    return float(np.median(values)) if len(values) else None
