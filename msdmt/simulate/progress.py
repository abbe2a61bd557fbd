"""Players' progress: purchases at their prices, levels and lifetime totals."""

from dataclasses import dataclass
from math import comb

import numpy as np
from numpy.random import Generator

from msdmt.simulate.history import History
from msdmt.simulate.state import CHANCES, WARM_UP, sigmoid
from msdmt.simulate.world import World

TOP_LEVEL = 100
TOP_VIP = 12


@dataclass(frozen=True)
class PlayerProgress:
    """By logged day of play, as that day ends. `amounts` is by purchase, in the same order."""

    amounts: np.ndarray
    effort: np.ndarray
    """How much was played, against the average day."""
    earlier_effort: np.ndarray
    """The same, summed over the player's life before the log."""
    days_played: np.ndarray
    level: np.ndarray
    level_ups: np.ndarray
    total_purchases: np.ndarray
    total_spend: np.ndarray
    vip: np.ndarray


def price_chances(world: World, wealth: np.ndarray) -> np.ndarray:
    """[players, prices]: a binomial over the price list, shifted up by wealth."""
    top = len(world.economy.prices) - 1
    ranks, climb = np.arange(top + 1), sigmoid(0.9 * wealth.astype(float) - 3)[:, None]
    return np.array([comb(top, k) for k in ranks]) * climb**ranks * (1 - climb) ** (top - ranks)


def pick(chances: np.ndarray, rng: Generator) -> np.ndarray:
    """One column for each row, in proportion to its weights."""
    bounds = chances.cumsum(axis=1)
    return (bounds[:, :-1] < rng.random((len(bounds), 1)) * bounds[:, -1:]).sum(axis=1)


def make_progress(world: World, history: History, rng: Generator) -> PlayerProgress:
    played, traits = history.played, history.traits
    logged = played.day >= 0
    prices, chances = np.array(world.economy.prices), price_chances(world, traits.wealth)
    bought = np.repeat(np.arange(len(played)), played.purchases)
    amounts = prices[pick(chances[played.player[bought]], rng)]
    effort = np.exp(1.1 * np.tanh((played.engagement - 2) / 4) + rng.normal(0, 0.45, len(played)))
    effort /= effort[logged].mean() if logged.any() else 1

    # A veteran's life before the warm-up is summed up in one draw.
    first = np.minimum(np.searchsorted(played.player, np.arange(len(chances))), len(played) - 1)
    old_days = rng.binomial(np.maximum(-WARM_UP - traits.arrival, 0), sigmoid(traits.engagement))
    old_purchases = rng.binomial(CHANCES * old_days, played.buy_chance[first])
    old_orders = rng.multinomial(old_purchases, chances)

    def lifetime(before: np.ndarray, daily: np.ndarray) -> np.ndarray:
        return (before[played.player] + played.running_total(daily))[logged]

    experience = lifetime(old_days, effort)
    total_spend = lifetime(old_orders @ prices, np.bincount(bought, amounts, len(played))).round(2)
    return PlayerProgress(
        amounts=amounts[logged[bought]],
        effort=effort[logged],
        earlier_effort=lifetime(old_days, effort * ~logged),
        days_played=lifetime(old_days, np.ones(len(played), int)),
        level=_level(experience),
        level_ups=_level(experience) - _level(experience - effort[logged]),
        total_purchases=lifetime(old_orders.sum(axis=1), played.purchases),
        total_spend=total_spend,
        vip=np.minimum(np.log2(1 + total_spend / prices.min()).astype(int), TOP_VIP),
    )


def _level(experience: np.ndarray) -> np.ndarray:
    return 1 + (TOP_LEVEL * np.tanh(np.sqrt(np.abs(experience)) / 14)).astype(int).clip(max=99)
