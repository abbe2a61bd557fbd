"""Each player's play style, month by month, and what it makes them choose."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl
from numpy.random import Generator

from msdmt.simulate.calendar import dates, months
from msdmt.simulate.history import PlayDays
from msdmt.simulate.progress import pick
from msdmt.simulate.world import World


def plant_styles(world: World, accounts: int, rng: Generator) -> np.ndarray:
    """[months, players]: indices into the world's styles."""
    moves = np.array([[s.moves.get(to, 0.0) for to in world.styles] for s in world.styles.values()])
    np.fill_diagonal(moves, moves.diagonal() + 1 - moves.sum(axis=1))
    planted = [_draw(world, accounts, rng)]
    for _ in range(months(world, np.array([world.days - 1]))[0]):
        planted.append(pick(moves[planted[-1]], rng))
    return np.array(planted)


def session_styles(
    world: World, planted: np.ndarray, player: np.ndarray, day: np.ndarray, rng: Generator
) -> np.ndarray:
    """Mostly the player's own style. Each player has a second, which takes a personal share."""
    accounts = len(planted[0])
    second, share = _draw(world, accounts, rng), 2 * world.overlap * rng.random(accounts)
    strays = rng.random(len(player)) < share[player]
    return np.where(strays, second[player], planted[months(world, day), player])


def style_factors(
    world: World, factors: Iterable[Mapping[str, float]], names: Iterable[str]
) -> np.ndarray:
    """[styles, names]: each style's factors, which fade to 1 as styles are turned off."""
    table = np.array([[style.get(name, 1.0) for name in names] for style in factors])
    return table**world.effects.styles


def styles_table(world: World, planted: np.ndarray, played: PlayDays) -> pl.DataFrame:
    """A row for each player and calendar month with play. A month is given by its first day."""
    style = planted[months(world, played.day), played.player]
    columns = {
        "player": played.player,
        "month": dates(world, played.day).astype("M8[M]").astype("M8[D]"),
        "style": pl.Series(list(world.styles)).gather(style),
    }
    return pl.DataFrame(columns).unique(maintain_order=True)


def _draw(world: World, size: int, rng: Generator) -> np.ndarray:
    shares = np.array([style.share for style in world.styles.values()])
    return rng.choice(len(shares), size, p=shares / shares.sum())
