"""Relations. Players meet others who play on the same day, often from their own circle."""

import numpy as np
import polars as pl
from numpy.random import Generator

from msdmt.simulate.calendar import HOUR, day_starts, instants
from msdmt.simulate.content import SimulatedRelation
from msdmt.simulate.history import LARGEST_SHARE, History, latest_cutoff
from msdmt.simulate.state import WARM_UP
from msdmt.simulate.world import WINDOWS, World

ROUNDS = 40
"""Batches of meetings to try, when circles are too small to reach the degree asked for."""


def members_table(world: World, history: History) -> pl.DataFrame:
    """Each player joins their circle's group on their first day of play."""
    players, first = np.unique(history.played.player, return_index=True)
    columns = {
        "player": players,
        "group": history.traits.circle[players],
        "time": instants(day_starts(world, history.played.day[first]) + 12 * HOUR),
    }
    return pl.DataFrame(columns).filter(np.isin(players, history.logged.player))


def edges_table(
    world: World, history: History, relation: SimulatedRelation, degree: float, rng: Generator
) -> pl.DataFrame:
    """Meetings, drawn until the latest labelled cohort has the relation's degree."""
    played, cutoff = history.played, latest_cutoff(world)
    cohort = played.cohort(cutoff)
    ends = 1 if relation.directed else 2
    wanted = round(len(cohort) * min(degree, LARGEST_SHARE * len(cohort)) / ends)
    counts = np.isin(played.player, cohort) & (played.day < cutoff)
    counts &= played.day >= cutoff - WINDOWS["social"]
    accounts = len(history.traits.arrival)

    def pair(rows: np.ndarray) -> np.ndarray:
        source, target = played.player[rows if relation.directed else np.sort(rows, axis=0)]
        return source * accounts + target

    # Meetings recur all through a player's life, but lasting ties are mostly made early.
    outgoing = played.running_total(np.ones(len(played))) ** (0 if relation.weighted else -0.5)
    met, reached = np.empty((2, 0), np.int64), np.empty(0, np.int64)
    for _ in range(ROUNDS):
        if len(reached) >= wanted:
            break
        needed = 1.1 * (wanted - len(reached)) * (met.shape[1] + 2) / (len(reached) + 1)
        size = 100 + int(min(needed, 4 * wanted))
        source = np.repeat(np.arange(len(played)), rng.multinomial(size, outgoing / outgoing.sum()))
        met = np.hstack([met, _meet(history, rng.permutation(source), relation.inside, rng)])
        counted = np.flatnonzero(counts[met].all(axis=0))
        reached = counted[pl.Series(pair(met[:, counted])).arg_unique().to_numpy()]
    met = met[:, : np.sort(reached)[wanted]] if len(reached) > wanted else met
    met = met[:, np.isin(played.player, history.logged.player)[met].all(axis=0)]

    time = day_starts(world, played.day[met[0]]) + rng.integers(2 * HOUR, 16 * HOUR, met.shape[1])
    source, target = played.player[met]
    edges = pl.DataFrame({"source": source, "target": target, "time": instants(time)})
    if relation.weighted:
        return edges.with_columns(weight=rng.geometric(0.4, len(edges)))
    order = np.argsort(time, kind="stable")
    return edges[order].filter(pl.Series(pair(met)[order]).is_first_distinct())


def _meet(history: History, source: np.ndarray, inside: float, rng: Generator) -> np.ndarray:
    """[2, meetings] rows of `PlayDays`: each source, and someone else who played that day."""
    played, circle = history.played, history.traits.circle
    circles = circle.max() + 1
    bucket = (played.day + WARM_UP) * circles + circle[played.player]
    order = np.argsort(bucket, kind="stable")
    bounds = np.searchsorted(bucket[order], np.arange((bucket.max() // circles + 1) * circles + 1))
    near, own = rng.random(len(source)) < inside, bucket[source]
    low = np.where(near, own, own - own % circles)
    target = order[rng.integers(bounds[low], bounds[low + np.where(near, 1, circles)])]
    return np.stack([source, target])[:, source != target]
