"""Each player's real chance of churning and expected payment, given the hidden state."""

import numpy as np
import polars as pl
from numpy.random import Generator

from msdmt.simulate.calendar import dates
from msdmt.simulate.history import History
from msdmt.simulate.progress import price_chances
from msdmt.simulate.state import CHANCES, GONE, State, advance, buy_chance, play_chance
from msdmt.simulate.world import WINDOWS, World


def truth_table(world: World, history: History, rng: Generator) -> pl.DataFrame:
    """A row for each player of the cohort at each weekly cutoff."""
    mean_price = price_chances(world, history.traits.wealth) @ world.economy.prices
    tables = []
    for cutoff, state in history.cutoff_states.items():
        churn, purchases = _roll_out(world, state, rng)
        cohort = history.played.cohort(cutoff)
        columns = {
            "player": cohort,
            "cutoff": dates(world, np.full(len(cohort), cutoff)),
            "churn_probability": churn[cohort],
            "expected_payment": (purchases * mean_price)[cohort],
        }
        tables.append(pl.DataFrame(columns))
    return pl.concat(tables)


def _roll_out(world: World, state: State, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Sample the state's futures. Within each, both expectations are exact."""
    accounts = len(state.traits.arrival)
    due = state.traits.arrival < state.day + WINDOWS["label"]
    rows = np.flatnonzero((state.status[0] != GONE) & due)  # nobody else acts or sways others
    future = state.branch(rows, world.rollouts)
    absent, bought = np.ones_like(future.reward), np.zeros_like(future.reward)
    for ahead in range(WINDOWS["label"]):
        future = advance(world, future, rng) if ahead else future
        chance = play_chance(future)
        absent *= 1 - chance
        bought += chance * CHANCES * buy_chance(world, future)
    churn, purchases = np.ones(accounts), np.zeros(accounts)
    churn[rows], purchases[rows] = absent.mean(axis=0), bought.mean(axis=0)
    return churn, purchases
