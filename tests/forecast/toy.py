"""A toy game with every source, quick enough to train on many times."""

import warnings
from functools import cache

import numpy as np
import polars as pl

from msdmt.data.features import snapshot_at
from msdmt.data.labels import training_labels
from msdmt.features.table import with_history
from msdmt.forecast.local import LocalExperiment
from msdmt.forecast.settings import FitSettings
from msdmt.forecast.training import train
from tests.data.games import EVENTS, FRIENDS, PAYMENTS, PORTRAIT, at, day, read

DAYS = 35
TINY = {"network": {"portrait_units": 8}, "training": {"epochs": 3}, "most_cutoffs": 2}
SOURCES = {
    "events": EVENTS | {"event": "name"},
    "payments": PAYMENTS,
    "portrait": PORTRAIT,
    "relations": {"friend": FRIENDS},
}


def tables(seed=0, players=300):
    return dict(_tables(seed, players))


@cache
def _tables(seed, players):
    """Players stop for good. Their mood drops in the week before, and the wealthy pay."""
    rng = np.random.default_rng(seed)
    start = rng.integers(-15, DAYS, players).clip(min=1)
    stop = start + 1 + rng.exponential(25, players).astype(int)
    keen, wealthy = rng.uniform(0.5, 1, players), rng.random(players) < 0.3
    events, payments, daily = [], [], []
    for p in range(players):
        for n in range(start[p], min(stop[p], DAYS + 1)):
            if rng.random() < keen[p]:
                uid, hour = f"p{p}", int(rng.integers(22))
                names = rng.choice(["fight", "loot", "<b>chat</b>"], rng.integers(1, 5))
                events += [(uid, at(n, hour + i / 4), str(name)) for i, name in enumerate(names)]
                daily.append((uid, day(n), round(min(stop[p] - n, 12) + rng.normal(), 1)))
                if wealthy[p] and rng.random() < 0.3:
                    payments.append((uid, at(n, hour), float(rng.choice([1, 5, 20]))))
    friends = [(f"p{a}", f"p{b}", at(1)) for a, b in rng.integers(players, size=(4 * players, 2))]
    return {
        "events.parquet": pl.DataFrame(events, ["uid", "ts", "name"], orient="row"),
        "pay.parquet": pl.DataFrame(payments, ["uid", "ts", "price"], orient="row"),
        "daily.parquet": pl.DataFrame(daily, ["uid", "ds", "mood"], orient="row"),
        "friends.parquet": pl.DataFrame(friends, ["a", "b", "ts"], orient="row"),
    }


def toy(folder, files=None, until=DAYS + 1, **changes):
    """Its logs. `changes` replace keys of game.yaml; None removes one."""
    game = {"name": "toy", "until": day(until)} | SOURCES | changes
    return read(folder, files or tables(), **{k: v for k, v in game.items() if v is not None})


def quickly(logs, **options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "These settings have no effect")
        return train(logs, **TINY | options)


def fits_of(logs, rows, cutoff="2021-03-29", **options):
    experiment = LocalExperiment(logs, FitSettings(**TINY | options), cutoff)
    return experiment.predictions(rows, seed=0)


def labelled(logs, cutoff):
    return with_history(logs, cutoff, snapshot_at(logs, cutoff)), training_labels(logs, cutoff)
