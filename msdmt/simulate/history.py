"""One server's history: who played on which day, and their hidden state."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.random import Generator

from msdmt.errors import InputError
from msdmt.simulate.state import (
    CHANCES,
    LEAVING,
    WARM_UP,
    State,
    Traits,
    advance,
    buy_chance,
    play_chance,
    populate,
)
from msdmt.simulate.world import WINDOWS, World

ATTEMPTS = 8
MOST_ACCOUNTS = 100
"""For each counted player."""
LARGEST_SHARE = 0.1
"""No circle or neighbourhood takes more of a server than this, however small the server."""


@dataclass(frozen=True)
class PlayDays:
    """A row for each day that a player played, ordered by player and day."""

    player: np.ndarray
    day: np.ndarray
    engagement: np.ndarray
    boredom: np.ndarray
    reward: np.ndarray
    leaving: np.ndarray
    buy_chance: np.ndarray
    purchases: np.ndarray

    def __len__(self) -> int:
        return len(self.day)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(**{name: values[rows] for name, values in vars(self).items()})

    def running_total(self, values: np.ndarray) -> np.ndarray:
        """Each player's sum of `values` up to and including each row."""
        total = np.cumsum(values)
        return total - (total - values)[np.searchsorted(self.player, self.player)]

    def active(self, start: int, stop: int) -> np.ndarray:
        return np.unique(self.player[(self.day >= start) & (self.day < stop)])

    def cohort(self, cutoff: int) -> np.ndarray:
        return self.active(cutoff - WINDOWS["cohort"], cutoff)


@dataclass(frozen=True)
class History:
    traits: Traits
    played: PlayDays
    """Warm-up included: its days are negative."""
    cutoff_states: dict[int, State]
    """The hidden state at each weekly cutoff."""

    @cached_property
    def logged(self) -> PlayDays:
        return self.played.take(self.played.day >= 0)


def simulate_history(world: World, players: int, rng: Generator) -> History:
    """A server with about `players` counted players. Retried to find the number of accounts."""
    circles = round(max(players / world.circle_size, 1 / LARGEST_SHARE))
    accounts, opened, found = 3 * players, 0, 0
    best: tuple[int, History] | None = None
    for _ in range(ATTEMPTS):
        history = _run(world, accounts, circles, rng)
        played, everyone = history.played, world.counted == "everyone"
        counted = played.active(0, world.days) if everyone else played.cohort(latest_cutoff(world))
        miss = abs(len(counted) - players)
        if best is None or miss < best[0]:
            best = miss, history
        if miss <= 0.015 * players:
            break
        opened, found = opened + accounts, found + len(counted)
        accounts = round(players * opened / max(found, opened / MOST_ACCOUNTS))
    assert best
    if not len(best[1].played):
        raise InputError("Nobody plays. Raise lifecycle.engagement or lifecycle.arrivals.")
    return best[1]


def latest_cutoff(world: World) -> int:
    """The last one whose label window is complete."""
    return world.days - WINDOWS["label"]


def _run(world: World, accounts: int, circles: int, rng: Generator) -> History:
    state = populate(world, accounts, circles, rng)
    days, cutoff_states = [], {}
    for day in range(-WARM_UP, world.days):
        who = np.flatnonzero(rng.random(accounts) < play_chance(state)[0])
        chance = buy_chance(world, state)[0, who]
        today = PlayDays(
            player=who,
            day=np.full(len(who), day),
            engagement=state.engagement[0, who],
            boredom=state.boredom[0, who],
            reward=state.reward[0, who],
            leaving=state.status[0, who] == LEAVING,
            buy_chance=chance,
            purchases=rng.binomial(CHANCES, chance),
        )
        days.append(vars(today))
        state = advance(world, state, rng)
        if state.day in world.cutoffs:
            cutoff_states[state.day] = state
    played = PlayDays(**{name: np.concatenate([today[name] for today in days]) for name in days[0]})
    by_player = played.take(np.argsort(played.player, kind="stable"))
    return History(state.traits, by_player, cutoff_states)
