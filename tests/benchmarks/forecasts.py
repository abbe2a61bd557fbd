"""`msdmt_plus` beside MSDMT-multi and LightGBM on simulated games, under one split.

python -m tests.benchmarks.forecasts [GAME ...] [--players N] [--split time|players]
"""

import resource
import time
from argparse import ArgumentParser

import msdmt


def compare(logs, split, methods):
    for name in methods:
        start = time.process_time()
        tables = msdmt.compare(logs, rows=[name], seeds=1, split=split)
        seconds = time.process_time() - start
        totals = dict(
            tables.predictions.group_by("method").sum()["method", "expected_payment"].rows()
        )
        for row in [name, "truth"] if name == methods[-1] else [name]:
            scores = dict(tables.table.filter(method=row)["metric", "mean"].rows())
            print(
                f"{logs.game.name:4} {row:12} {scores['auc']:.4f} {scores['rmse']:8.2f}",
                f"{totals[row] / totals['truth']:13.3f} {seconds if row == name else 0:6.0f}",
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
        compare(msdmt.simulate_logs(game, asked.players), asked.split, asked.methods)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
