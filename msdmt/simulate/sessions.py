"""The sessions of each day of play: when they fall, and which routines they hold."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.random import Generator

from msdmt.simulate.calendar import HOUR, MINUTE, day_starts
from msdmt.simulate.content import Trait
from msdmt.simulate.history import PlayDays
from msdmt.simulate.progress import TOP_LEVEL, TOP_VIP, PlayerProgress, pick
from msdmt.simulate.state import sigmoid
from msdmt.simulate.styles import session_styles, style_factors
from msdmt.simulate.world import World

# Sessions begun in each hour from the start of the game day: a lunchtime and an evening peak.
RHYTHM = np.array([3, 4, 4, 5, 8, 7, 4, 4, 5, 6, 8, 10, 12, 12, 9, 6, 3, 2, 1, 1, 1, 1, 1, 2])
BREAK = 31 * MINUTE
LONGEST_DAY = 14 * HOUR
MOST_SESSIONS = 12


@dataclass(frozen=True)
class SessionPlan:
    """By session, ordered by player and time. Times are in milliseconds."""

    row: np.ndarray
    """The session's day, as a row of `History.logged`."""
    player: np.ndarray
    start: np.ndarray
    pace: np.ndarray
    length: np.ndarray
    runs: np.ndarray
    """[sessions, routines]: how many times each routine is run."""
    purchases: np.ndarray
    batching: np.ndarray
    """The chance that a routine's repeated steps are taken in runs."""
    traits: dict[str, np.ndarray]
    character: np.ndarray
    modifiers: dict[str, np.ndarray]


def plan_sessions(
    world: World, played: PlayDays, progress: PlayerProgress, planted: np.ndarray, rng: Generator
) -> SessionPlan:
    visits = np.sqrt(progress.effort)
    visits *= (world.sessions - 1) * len(visits) / max(visits.sum(), 1)
    per_day = np.minimum(1 + rng.poisson(visits), MOST_SESSIONS)
    row = np.repeat(np.arange(len(played)), per_day)
    player = played.player[row]
    style = session_styles(world, planted, player, played.day[row], rng)
    traits = {
        "level": progress.level[row] / TOP_LEVEL,
        "vip": progress.vip[row] / TOP_VIP,
        "novice": np.exp(-progress.level[row] / 12),
        "leaving": played.leaving[row],
    }
    triggers = {
        "purchase": _scatter(played.purchases, per_day, rng),
        "level_up": _scatter(progress.level_ups, per_day, rng),
    }
    stretch = np.array([s.length for s in world.styles.values()]) ** world.effects.styles
    effort = (progress.effort / per_day)[row] * stretch[style]
    chances = _routine_chances(world, player, style, traits, rng)
    runs, length = _fill(world, effort, chances, triggers, len(played), rng)
    start, pace = _schedule(world, played, row, length, rng)
    main = rng.random(len(row)) < 0.75
    return SessionPlan(
        row=row,
        player=player,
        start=start,
        pace=pace,
        length=length,
        runs=runs,
        purchases=triggers["purchase"],
        batching=min(world.effects.order, 1) * sigmoid(1.5 * played.boredom[row] - 0.3),
        traits=traits,
        character=np.where(main, 1, rng.integers(1, world.characters + 1, len(row))),
        modifiers={name: _modify(world, name, style, rng) for name in world.modifiers},
    )


def _scatter(counts: np.ndarray, per_day: np.ndarray, rng: Generator) -> np.ndarray:
    """Share each day's count out among its sessions."""
    row = np.repeat(np.arange(len(counts)), counts)
    session = (np.cumsum(per_day) - per_day)[row] + rng.integers(per_day[row])
    return np.bincount(session, minlength=per_day.sum())


def _routine_chances(
    world: World,
    player: np.ndarray,
    style: np.ndarray,
    traits: dict[str, np.ndarray],
    rng: Generator,
) -> np.ndarray:
    routines = world.routines.values()
    tilts = np.array([[r.tilt.get(trait, 0.0) for r in routines] for trait in get_args(Trait)])
    weights = np.stack([traits[trait] for trait in get_args(Trait)], axis=1) @ tilts
    weights += rng.normal(0, world.quirks, (player.max(initial=0) + 1, len(routines)))[player]
    np.exp(weights, out=weights)
    usual = np.array([0 if routine.trigger else routine.weight for routine in routines])
    factors = [s.routines for s in world.styles.values()]
    weights *= (usual * style_factors(world, factors, world.routines))[style]
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def _fill(
    world: World,
    effort: np.ndarray,
    chances: np.ndarray,
    triggers: dict[str, np.ndarray],
    days: int,
    rng: Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Runs of each routine, and events in all, so that days have the world's mean length."""
    steps = np.array([len(routine.steps) for routine in world.routines.values()])
    runs = np.zeros(chances.shape, np.int32)
    for column, routine in enumerate(world.routines.values()):
        if routine.trigger:
            runs[:, column] = triggers[routine.trigger]
    ends, mean_steps = (2 if world.closing else 1), chances @ steps
    spare = world.day_length * days - (runs @ steps + ends + mean_steps).sum()
    further = rng.poisson(effort / effort.sum() * max(spare, 0) / mean_steps)
    runs += rng.multinomial(1 + further, chances)
    return runs, runs @ steps + ends


def _schedule(
    world: World, played: PlayDays, row: np.ndarray, length: np.ndarray, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Start and pace of each session. A day's sessions keep apart, and inside the game day."""
    accounts = played.player.max(initial=0) + 1
    tempo = 1000 * world.pace * rng.lognormal(-0.02, 0.2, accounts)[played.player]
    pace = np.minimum(tempo, LONGEST_DAY / np.bincount(row, length)).astype(np.int64)[row]
    taken = length * pace + BREAK
    earlier = np.cumsum(taken) - taken
    earlier -= earlier[np.searchsorted(row, row)]
    day_start = day_starts(world, played.day)
    free = day_starts(world, played.day + 1) - day_start - np.bincount(row, taken)
    hour = rng.choice(24, len(row), p=RHYTHM / RHYTHM.sum()) + rng.random(len(row))
    hour += rng.normal(0, 1, accounts)[played.player[row]]
    moment = np.sort(row + hour % 24 / 24.001) - row
    return day_start[row] + earlier + (moment * free[row]).astype(np.int64), pace


def _modify(world: World, name: str, style: np.ndarray, rng: Generator) -> np.ndarray:
    values = world.modifiers[name].values
    factors = [s.modifiers.get(name, {}) for s in world.styles.values()]
    return pick((style_factors(world, factors, values) * list(values.values()))[style], rng)
