"""`msdmt_plus` beside MSDMT-multi and LightGBM on simulated games, under one split.

python -m tests.benchmarks.forecasts [GAME ...] [--players N] [--split time|players]
"""

import resource
import time
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from msdmt.data.cutoffs import labelled_cutoff
from msdmt.data.features import snapshot_at
from msdmt.data.labels import labels_at
from msdmt.data.reading import read_logs
from msdmt.data.splits import Split
from msdmt.evaluation.oracle import ceiling, truth_at
from msdmt.forecast.backtest import Trial, training_cutoffs
from msdmt.forecast.experiment import Fold, fit_recipe
from msdmt.forecast.methods import METHODS
from msdmt.forecast.metrics import measure
from msdmt.forecast.rows import find_row
from msdmt.forecast.training import exam_of
from msdmt.model.settings import NetworkSettings, TrainingSettings
from msdmt.simulate.generate import simulate
from msdmt.simulate.world import load_world


def multi(logs, cutoff, split, relation):
    earlier = training_cutoffs(logs, cutoff, 2) if split.by == "time" else []
    test, *before = ((snapshot_at(logs, day), labels_at(logs, day)) for day in [cutoff, *earlier])
    recipe = find_row("msdmt_multi", [relation]).recipe(["churn", "payment"], relation)
    fold = Fold.of(test, split, before)
    return fit_recipe(fold, recipe, NetworkSettings(), TrainingSettings(), split.seed)


def ours(name, logs, cutoff, split):
    return METHODS[name](exam_of(logs, Trial.of(logs, cutoff, split)))


def compare(logs, split, methods):
    cutoff, relations = labelled_cutoff(logs), list(logs.game.relations)
    truth = ceiling(truth_at(logs.game, cutoff, labels_at(logs, cutoff)), split)
    fitters = {name: partial(ours, name, logs, cutoff, split) for name in METHODS}
    relation = "friend" if "friend" in relations else relations[0]
    fitters |= {
        "msdmt_multi": partial(multi, logs, cutoff, split, relation),
        "truth": lambda: truth,
    }
    for name in [*methods, "truth"]:
        start = time.process_time()
        fit = fitters[name]()
        seconds, scores = time.process_time() - start, measure(fit)
        total = fit.test["expected_payment"].sum() / truth.test["expected_payment"].sum()
        print(
            f"{logs.game.name:4} {name:12} {scores['auc']:.4f} {scores['rmse']:8.2f}",
            f"{total:13.3f} {seconds:6.0f}",
            flush=True,
        )


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("games", nargs="*", default=["act", "ccg"])
    parser.add_argument("--players", type=int, help="default: the paper's")
    parser.add_argument("--split", choices=["time", "players"], default="time")
    parser.add_argument("--methods", nargs="+", default=["msdmt_plus", "lightgbm", "msdmt_multi"])
    asked = parser.parse_args()
    print("Simulated data       AUC     RMSE  total / true  CPU s (features included)")
    for game in asked.games:
        with TemporaryDirectory() as folder:
            logs = read_logs(simulate(load_world(game, asked.players), Path(folder)))
            compare(logs, Split(by=asked.split), asked.methods)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
