"""The simulated games beside the MSDMT paper's data: `python -m tests.benchmarks.calibration`.

Prints Table I and the best single-source AUC. Under `--players`, the paper's counts are scaled.
With `--controls`, prints what each source adds to the other two, with its effect on and off.
"""

from argparse import ArgumentParser
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import polars as pl

from msdmt.data.cutoffs import labelled_cutoff
from msdmt.data.features import snapshot_at
from msdmt.data.labels import labels_at
from msdmt.data.reading import read_logs
from msdmt.data.splits import Split
from msdmt.eda.statistics import table_one
from msdmt.forecast.experiment import Fold, fit_recipe
from msdmt.forecast.metrics import auc, measure
from msdmt.forecast.rows import find_row
from msdmt.model.settings import NetworkSettings, TrainingSettings
from msdmt.simulate.generate import simulate
from msdmt.simulate.world import load_world

COUNTS = {
    "act": {"players": 32843, "churners": 6859, "payers": 7878}
    | {"chat edges": 340414, "friend edges": 281969, "team edges": 2390068},
    "ccg": {"players": 28380, "churners": 7897, "payers": 5484, "guild edges": 1538106},
}
SHAPES = {
    "act": {"features": 79, "event types": 326, "mean day length": 272.79}
    | {"portrait_lstm AUC": 0.9065, "behavior_cnn_lstm AUC": 0.9078},
    "ccg": {"features": 39, "event types": 229, "mean day length": 179.42}
    | {"portrait_lstm AUC": 0.9466, "behavior_cnn_lstm AUC": 0.9457},
}
WITHOUT = {"trend": "behavior_social", "order": "portrait_social", "contagion": "portrait_behavior"}
RELATION = {"act": "friend", "ccg": "guild"}


def observe(world):
    """Table I, the truth's AUC, and the snapshot with its labels, at the default cutoff."""
    with TemporaryDirectory() as folder:
        logs = read_logs(simulate(world, Path(folder)))
        cutoff = labelled_cutoff(logs)
        labels = labels_at(logs, cutoff)
        truth = pl.read_parquet(logs.game.truth).filter(cutoff=cutoff).cast({"player": pl.String})
    both = labels.join(truth, on="player")
    ceiling = auc(both["churned"].to_numpy(), both["churn_probability"].to_numpy())
    return table_one(logs, cutoff), ceiling, (snapshot_at(logs, cutoff), labels)


def churn_auc(game, period, row, seeds):
    recipe = find_row(row, list(period[0].graphs)).recipe(["churn"], best=RELATION[game])
    settings = NetworkSettings(), TrainingSettings()
    folds = ((seed, Fold.of(period, Split(seed=seed))) for seed in range(seeds))
    return mean(measure(fit_recipe(fold, recipe, *settings, seed))["auc"] for seed, fold in folds)


def calibration(game, players, seeds):
    world = load_world(game, players)
    table, ceiling, period = observe(world)
    ours = {name.replace("_", " "): value for name, value in vars(table).items()}
    ours |= {f"{name} edges": relation.edges for name, relation in table.relations.items()}
    for row in ("portrait_lstm", "behavior_cnn_lstm"):
        ours[f"{row} AUC"] = churn_auc(game, period, row, seeds)
    scale = world.players / COUNTS[game]["players"]
    paper = {name: count * scale for name, count in COUNTS[game].items()} | SHAPES[game]
    print(f"\n{game:<24}{'simulated':>12}{'paper':>12}{'gap':>9}")
    for name, value in paper.items():
        digits = 4 if "AUC" in name else 2 if "mean" in name else 0
        gap = f"{ours[name] - value:+.3f}" if "AUC" in name else f"{ours[name] / value - 1:+.1%}"
        print(f"{name:<24}{ours[name]:>12,.{digits}f}{value:>12,.{digits}f}{gap:>9}")
    print(f"{'AUC of the truth':<24}{ceiling:>12.4f}", flush=True)


def controls(game, players, seeds):
    print(f"\n{game + ', simulated':<24}{'without':>12}{'with':>12}{'gain':>9}")
    *_, planted = observe(load_world(game, players, days=14))
    full = churn_auc(game, planted, "msdmt", seeds)
    for effect, row in WITHOUT.items():
        *_, removed = observe(load_world(game, players, days=14, effects={effect: 0}))
        cases = {"on": (planted, full), "off": (removed, churn_auc(game, removed, "msdmt", seeds))}
        for name, (period, whole) in cases.items():
            rest = churn_auc(game, period, row, seeds)
            print(f"{f'{effect} {name}':<24}{rest:>12.4f}{whole:>12.4f}{whole - rest:>+9.4f}")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="+", choices=COUNTS, default=list(COUNTS))
    parser.add_argument("--players", type=int, help="default: the paper's")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--controls", action="store_true")
    options = parser.parse_args()
    for game in options.games:
        (controls if options.controls else calibration)(game, options.players, options.seeds)
