"""The events and payments of planned sessions."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.random import Generator

from msdmt.simulate.calendar import instants
from msdmt.simulate.sessions import SessionPlan
from msdmt.simulate.world import World

BLOCK = 250_000
"""Events generated at once. This bounds memory, however long the log."""


@dataclass(frozen=True)
class Scripts:
    """Every way to run a routine: by variant, then as written and with repeats in runs."""

    names: pl.Series
    codes: np.ndarray
    """All scripts end to end, as indices into `names`."""
    first: np.ndarray
    """By routine, as are the next two: where its scripts begin in `codes`."""
    steps: np.ndarray
    variants: np.ndarray


def event_blocks(world: World, sessions: SessionPlan, rng: Generator) -> Iterator[pl.DataFrame]:
    """The event table in pieces, ordered by player and time. There is always at least one."""
    scripts = _scripts(world)
    cuts = np.flatnonzero(np.diff(np.cumsum(sessions.length) // BLOCK)) + 1
    number = np.arange(len(sessions.player)) - np.searchsorted(sessions.player, sessions.player)
    for start, stop in pairwise([0, *cuts, len(number)]):
        block = np.arange(start, stop)
        length = sessions.length[block]
        codes = _event_codes(world, scripts, sessions, block, rng)
        place = _count_within(length) + 0.9 * rng.random(len(codes))
        elapsed = (place * sessions.pace[block].repeat(length)).astype(np.int64)
        columns = {
            "player": sessions.player[block].repeat(length),
            "time": instants(sessions.start[block].repeat(length) + elapsed),
            "event": scripts.names.gather(codes),
            "session": (1 + number[block]).astype(np.int32).repeat(length),
        }
        if world.characters > 1:
            columns["character"] = sessions.character[block].astype(np.int32).repeat(length)
        for name, modifier in world.modifiers.items():
            applies = scripts.names.cast(pl.String).is_in(modifier.events).to_numpy()[codes]
            values = pl.Series([*modifier.values, None], dtype=pl.Enum(list(modifier.values)))
            chosen = sessions.modifiers[name][block].repeat(length)
            columns[name] = values.gather(np.where(applies, chosen, len(modifier.values)))
        yield pl.DataFrame(columns)


def payments_table(sessions: SessionPlan, amounts: np.ndarray, rng: Generator) -> pl.DataFrame:
    session = np.repeat(np.arange(len(sessions.purchases)), sessions.purchases)
    elapsed = rng.integers(sessions.pace[session], (sessions.length * sessions.pace)[session])
    columns = {
        "player": sessions.player[session],
        "time": instants(sessions.start[session] + elapsed),
        "amount": amounts,
    }
    return pl.DataFrame(columns).sort("player", "time", "amount")


def _scripts(world: World) -> Scripts:
    names = world.event_names
    code = {name: index for index, name in enumerate(names)}
    routines = world.routines.values()
    runs = [run for routine in routines for run in routine.runs()]
    codes = [code[name] for run in runs for name in (*run, *sorted(run, key=run.index))]
    steps = np.array([len(routine.steps) for routine in routines])
    variants = np.array([len(routine.variants) for routine in routines])
    size = 2 * steps * variants
    return Scripts(
        names=pl.Series(names, dtype=pl.Enum(names)),
        codes=np.array(codes, np.uint32),
        first=np.cumsum(size) - size,
        steps=steps,
        variants=variants,
    )


def _event_codes(
    world: World, scripts: Scripts, sessions: SessionPlan, block: np.ndarray, rng: Generator
) -> np.ndarray:
    """The event codes of the sessions in `block`."""
    runs = sessions.runs[block]
    cell = np.repeat(np.arange(runs.size), runs.ravel())
    session, routine = block[cell // runs.shape[1]], cell % runs.shape[1]
    routine = routine[np.argsort(session + 0.5 * rng.random(len(cell)))]

    draw = rng.random(len(routine))
    along = draw**2
    for trait in ("level", "vip"):
        led = np.array([r.follows == trait for r in world.routines.values()])[routine]
        along[led] = (sessions.traits[trait][session[led]] + 0.06 * draw[led] - 0.03).clip(0, 0.999)
    variant = (along * scripts.variants[routine]).astype(np.int64)
    batched = rng.random(len(routine)) < sessions.batching[session]
    steps = scripts.steps[routine]
    first = scripts.first[routine] + (2 * variant + batched) * steps

    length = sessions.length[block]
    stops = np.cumsum(length)
    codes, inner = np.empty(length.sum(), np.uint32), np.ones(length.sum(), bool)
    for name, places in ((world.opening, stops - length), (world.closing, stops - 1)):
        if name:
            codes[places], inner[places] = scripts.names.index_of(name), False
    codes[inner] = scripts.codes[first.repeat(steps) + _count_within(steps)]
    return codes


def _count_within(sizes: np.ndarray) -> np.ndarray:
    """0, 1, 2, ... starting again for each group."""
    return np.arange(sizes.sum()) - (np.cumsum(sizes) - sizes).repeat(sizes)
