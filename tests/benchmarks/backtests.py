"""Churn AUC on public logs: train on what precedes a cutoff, score it, and judge by what followed.

    python -m tests.benchmarks.backtests DATA [--commands]

DATA holds travian/, gran_turismo/ and online_retail/; docs/forecasts.md credits their collectors.
With --commands, it times `msdmt train` and `msdmt score` on Gran Turismo, from an empty home.
"""

import os
import time
from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from msdmt.data.game import Game
from msdmt.data.labels import labels_at
from msdmt.data.reading import read_logs
from msdmt.forecast.bootstrap import auc_terms, resample
from msdmt.forecast.metrics import measure_table
from msdmt.forecast.scoring import score
from msdmt.forecast.training import train
from msdmt.settings import write_yaml
from tests.sites import Site

# The AUC of LightGBM on recency, tenure and counts over up to four windows, fitted independently.
TO_BEAT = [
    ("travian", "2009-12-16", 0.837),
    ("travian", "2009-12-23", 0.845),
    ("gran_turismo", "2021-08-16", 0.816),
    ("gran_turismo", "2021-08-23", 0.827),
    ("gran_turismo", "2021-08-30", 0.832),
    ("retail", "2011-08-01", 0.752),
    ("retail", "2011-09-01", 0.733),
]


def games(data):
    actions = {"path": str(data / "travian/actions.parquet"), "time": "time"}
    edges = actions | {"source": "source", "target": "target", "directed": True}
    rosters = {"path": str(data / "travian/alliances.csv.gz"), "time": "day"}
    sessions = {"path": str(data / "gran_turismo/sessions.csv.gz"), "player": "pid"}
    lines = {"path": str(data / "online_retail/invoice_lines.csv.gz")}
    lines |= {"player": "CustomerID", "time": "InvoiceDate"}
    described = {
        "travian": {
            "events": actions | {"player": "source", "event": "kind"},
            "relations": {k: edges | {"where": {"kind": k}} for k in ("attack", "message", "trade")}
            | {"alliance": rosters | {"player": "player", "group": "roster"}},
        },
        "gran_turismo": {"events": sessions | {"time": "session_start", "end": "session_end"}},
        "retail": {
            "windows": {"observe": 90, "cohort": 90, "label": 30},
            "events": lines | {"event": "StockCode", "session": "InvoiceNo"},
            "payments": lines | {"amount": "UnitPrice", "quantity": "Quantity"},
        },
    }
    return {name: Game.model_validate({"name": name} | own) for name, own in described.items()}


def backtests(data):
    print(" " * 24, " trees   ours    gain   s.e. calib.  CPU s  revenue")
    gains = []
    for name, day, trees in TO_BEAT:
        game, cutoff, start = games(data)[name], date.fromisoformat(day), time.process_time()
        model = train(read_logs(game, cutoff))
        logs = read_logs(game)
        scores = score(model, logs, cutoff)
        seconds = time.process_time() - start
        predicted = scores.table.select(
            "churn_probability", *["expected_payment"] * bool(game.payments)
        )
        table = labels_at(logs, cutoff).hstack(predicted)
        found, error = measure_table(table), resample({"": [table]}, auc_terms)[""].draws.std()
        gains.append(found["auc"] - trees)
        revenue = scores.revenue and np.array(scores.revenue) / table["payment"].sum()
        print(
            f"{name:13} {day} {trees:6.3f} {found['auc']:6.3f} {gains[-1]:+7.3f} {error:6.3f}",
            f"{found['calibration_error']:6.3f} {seconds:6.0f} ",
            "{:.2f} of actual ({:.2f} to {:.2f})".format(*revenue) if game.payments else "",
            flush=True,
        )
    print(f"Mean gain in AUC: {np.mean(gains):+.4f}")


def commands(data):
    with TemporaryDirectory() as folder, Site(Path(folder)) as site:
        game = games(data)["gran_turismo"].model_dump(exclude_defaults=True)
        write_yaml(game, site.folder / "game.yaml")
        for command in (["train"], ["score", "--model", "results/train"]):
            start = os.times()
            site.run(*command, "game.yaml")
            _, _, user, system, wall = np.subtract(os.times(), start)
            print(f"{command[0]}: {wall:.0f} s, with {user + system:.0f} s of CPU", flush=True)


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--commands", action="store_true")
    arguments = parser.parse_args()
    (commands if arguments.commands else backtests)(arguments.data.absolute())
