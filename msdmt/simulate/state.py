"""The hidden state of a server's players, and how it changes from one day to the next.

Play and purchases are drawn from this state and never feed back into it. So the chance of each,
on any day, is a function of the state, and the truth needs only the state's futures.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from msdmt.simulate.world import World

WARM_UP = 28
"""Days simulated before the log begins, so that it opens with veterans and their ties."""
CHANCES = 3
"""Chances to buy on a day of play."""
PLAYING, LEAVING, LAPSED, GONE = range(4)

# Engagement, wealth, frustration and boredom wander around zero with unit variance.
MEMORY = np.array([0.9, 0.97, 0.9, 0.9], np.float32)[:, None, None]
MOOD_MEMORY = 0.93
REWARD_MEMORY = 0.7
EROSION = 0.15
"""The daily fall in engagement for each unit of pressure."""
HAZARD = 2.0
"""The rise in the log-odds of stopping for each unit of pressure."""


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * x)


@dataclass(frozen=True)
class Traits:
    """What is fixed for life, by player."""

    arrival: np.ndarray
    circle: np.ndarray
    engagement: np.ndarray
    wealth: np.ndarray
    skill: np.ndarray


@dataclass(frozen=True)
class State:
    """The hidden state at the start of `day`.

    Arrays are [futures, players], with one future outside roll-outs.
    """

    day: int
    traits: Traits
    status: np.ndarray
    drift: np.ndarray
    """The four wandering values, stacked on a first axis."""
    reward: np.ndarray
    """How well play is rewarded. It falls as frustration builds."""
    mood: np.ndarray
    """Each circle's mood, [futures, circles]."""

    @property
    def engagement(self) -> np.ndarray:
        return self.traits.engagement + 0.5 * self.drift[0]

    @property
    def wealth(self) -> np.ndarray:
        return self.traits.wealth + 0.25 * self.drift[1]

    @property
    def frustration(self) -> np.ndarray:
        return self.drift[2]

    @property
    def boredom(self) -> np.ndarray:
        return self.drift[3]

    def branch(self, rows: np.ndarray, futures: int) -> Self:
        """Independent copies of the players at `rows`, one for each future."""
        return replace(
            self,
            traits=Traits(**{name: values[rows] for name, values in vars(self.traits).items()}),
            status=self.status[:, rows].repeat(futures, 0),
            drift=self.drift[..., rows].repeat(futures, 1),
            reward=self.reward[:, rows].repeat(futures, 0),
            mood=self.mood.repeat(futures, 0),
        )


def populate(world: World, size: int, circles: int, rng: Generator) -> State:
    """Veterans, and the newcomers who will arrive, at the start of the warm-up."""
    life = world.lifecycle
    veteran = rng.random(size) < 1 / (1 + life.arrivals * (WARM_UP + world.days))
    tenure = 1 + rng.exponential(120, size).astype(int)
    circle = rng.permutation(size) % circles
    engagement, wealth, skill = rng.standard_normal((3, size), np.float32)
    shared = 0.45 * world.effects.contagion
    wealth += shared * rng.standard_normal(circles, np.float32)[circle]
    wealth /= (1 + shared**2) ** 0.5
    engagement += 0.25 * wealth
    engagement[veteran] += 0.5  # they are the ones who stayed
    traits = Traits(
        arrival=np.where(veteran, -WARM_UP - tenure, rng.integers(-WARM_UP, world.days, size)),
        circle=circle,
        engagement=life.engagement + life.spread * engagement,
        wealth=wealth,
        skill=skill,
    )
    return State(
        day=-WARM_UP,
        traits=traits,
        status=np.full((1, size), PLAYING, np.int8),
        drift=rng.standard_normal((len(MEMORY), 1, size), np.float32),
        reward=np.zeros((1, size), np.float32),
        mood=rng.standard_normal((1, circles), np.float32),
    )


def play_chance(state: State) -> np.ndarray:
    present = (state.status <= LEAVING) & (state.traits.arrival <= state.day)
    chance = sigmoid(state.engagement + np.float32(2) * (state.status == LEAVING))
    return np.maximum(chance * present, state.traits.arrival == state.day)


def buy_chance(world: World, state: State) -> np.ndarray:
    """The chance of a purchase at each of the `CHANCES` on a day of play."""
    odds = world.economy.appetite + 1.9 * state.wealth + 0.1 * state.engagement
    return sigmoid(odds) * (state.status == PLAYING)


def advance(world: World, state: State, rng: Generator) -> State:
    """The next day's state. The planted signals act only through `pressure`."""
    pressure = (
        world.effects.trend * state.frustration
        + world.effects.order * state.boredom
        + world.effects.contagion * state.mood[:, state.traits.circle]
    )
    pressure *= state.traits.arrival <= state.day
    status = _next_status(world, state, pressure, rng)
    shock = rng.standard_normal(state.drift.shape, np.float32)
    drift = MEMORY * state.drift + np.sqrt(1 - MEMORY**2) * shock
    drift[0] -= EROSION * pressure
    return replace(
        state,
        day=state.day + 1,
        status=status,
        drift=drift,
        reward=REWARD_MEMORY * state.reward - 0.6 * drift[2],
        mood=_next_mood(state, status, rng),
    )


def _next_status(world: World, state: State, pressure: np.ndarray, rng: Generator) -> np.ndarray:
    life, traits = world.lifecycle, state.traits
    tenure = (state.day - traits.arrival).astype(np.float32)
    settled = life.departure + life.novice * np.exp(-np.abs(tenure) / 7) - 0.4 * traits.wealth
    odds = settled + HAZARD * pressure - 0.2 * (traits.engagement - life.engagement)
    stop = sigmoid(odds) * (tenure >= 0) * (state.status == PLAYING)
    draw = rng.random(stop.shape, np.float32)
    lapsed = state.status == LAPSED
    status = state.status.copy()
    status[draw < stop] = GONE
    status[draw < stop * (life.farewell + (1 - life.farewell) * life.lapse)] = LAPSED
    status[draw < stop * life.farewell] = LEAVING
    status[(state.status == LEAVING) & (draw < 0.7)] = GONE
    status[lapsed & (draw < life.comeback)] = PLAYING
    status[lapsed & (draw > 0.97)] = GONE
    return status


def _next_mood(state: State, status: np.ndarray, rng: Generator) -> np.ndarray:
    """A circle's mood wanders, and darkens whenever one of its members stops playing."""
    futures, circles = state.mood.shape
    place = state.traits.circle + circles * np.arange(futures)[:, None]
    playing = (state.status == PLAYING) & (state.traits.arrival <= state.day)
    members, stopped = (
        np.bincount(place[rows], minlength=futures * circles).reshape(futures, circles)
        for rows in (playing, playing & (status != PLAYING))
    )
    usual = stopped.sum(axis=1, keepdims=True) / np.maximum(members.sum(axis=1, keepdims=True), 1)
    losses = ((stopped - usual * members) / (members + 5)).astype(np.float32)
    shock = rng.standard_normal(state.mood.shape, np.float32)
    return MOOD_MEMORY * state.mood + (1 - MOOD_MEMORY**2) ** 0.5 * shock + 0.7 * losses
