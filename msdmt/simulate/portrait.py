"""The studio's daily table. It sees counts and rewards, but neither order nor circles."""

import numpy as np
import polars as pl
from numpy.random import Generator

from msdmt.simulate.calendar import HOUR, MINUTE, dates, day_starts
from msdmt.simulate.history import History
from msdmt.simulate.progress import PlayerProgress
from msdmt.simulate.sessions import SessionPlan
from msdmt.simulate.state import sigmoid
from msdmt.simulate.world import World


def portrait_table(
    world: World, history: History, progress: PlayerProgress, sessions: SessionPlan, rng: Generator
) -> pl.DataFrame:
    played, accounts = history.logged, len(history.traits.arrival)
    measures = _measures(world, history, progress, sessions)
    columns = {"player": played.player, "day": dates(world, played.day)}
    for name, column in world.portrait.items():
        values = measures[column.of] * column.scale
        if column.personal:
            values = values * rng.lognormal(0, column.personal, accounts)[played.player]
        if column.noise:
            values = values * rng.lognormal(0, column.noise, len(played))
        whole = measures[column.of].dtype.kind == "i"
        columns[name] = values.round().astype(np.int64) if whole else values.round(2)
    return pl.DataFrame(columns)


def _measures(
    world: World, history: History, progress: PlayerProgress, sessions: SessionPlan
) -> dict[str, np.ndarray]:
    played, traits = history.logged, history.traits
    first = np.searchsorted(sessions.row, np.arange(len(played)))
    runs = np.add.reduceat(sessions.runs, first)
    duration = sessions.length * sessions.pace
    minutes = np.add.reduceat(duration, first) / MINUTE
    earlier_minutes = progress.earlier_effort * world.day_length * world.pace / 60
    day_start = day_starts(world, played.day)
    reward = played.reward + 0.5 * traits.skill[played.player]
    reward_rate = np.exp(0.3 * reward)
    spending = [routine.tilt.get("leaving", 0) > 0 for routine in world.routines.values()]
    spent = runs[:, spending].sum(axis=1) / runs.sum(axis=1)
    return dict(zip(world.routines, runs.T, strict=True)) | {
        "level": progress.level,
        "vip": progress.vip,
        "tenure": played.day - traits.arrival[played.player],
        "days_played": progress.days_played,
        "total_spend": progress.total_spend,
        "total_purchases": progress.total_purchases,
        "total_minutes": earlier_minutes + played.running_total(minutes),
        "minutes": minutes,
        "longest_session": np.maximum.reduceat(duration, first) / MINUTE,
        "first_hour": (sessions.start[first] - day_start) / HOUR,
        "last_hour": (np.maximum.reduceat(sessions.start + duration, first) - day_start) / HOUR,
        "rewards": (minutes * reward_rate).round().astype(int),
        "reward_rate": reward_rate,
        "win_rate": sigmoid(0.5 * reward),
        "hoard": (10 * progress.level * (1 - spent) ** 3).round().astype(int),
    }
