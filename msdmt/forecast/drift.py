"""How far today's players are from those that a model was trained on."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from msdmt.data.snapshot import Snapshot
from msdmt.forecast.card import Reference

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
    return Reference(edges=edges, shares=_shares(values, edges).tolist(), median=_median(values))


def drift(feature: str, trained: Reference, values: np.ndarray) -> Drift:
    then, now = np.array(trained.shares), _shares(values, trained.edges)
    noise = 2 * len(trained.edges) / len(values)
    return Drift(
        feature,
        max(0.0, float((now - then) @ np.log(now / then)) - noise),
        trained.median,
        _median(values),
    )


def unknown_share(snapshot: Snapshot, known: Collection[str]) -> float:
    """The share of events whose names are not among `known`."""
    names = set(known)
    new = np.array([name not in names for name in snapshot.event_names], bool)
    return float(new[snapshot.events].mean()) if new.any() else 0.0


def _shares(values: np.ndarray, edges: list[float]) -> np.ndarray:
    bins = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))
    return (np.bincount(bins, minlength=len(edges) + 2) / len(values)).clip(min=1e-3)


def _median(values: np.ndarray) -> float | None:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else None
