"""Forecasts on public logs: train on what precedes a cutoff, score it, and judge by what followed.

    python -m tests.benchmarks.backtests DATA [--log NAME] [--commands]

docs/forecasts.md lists the files of DATA, and credits their collectors. To measure another version
of msdmt, run this file as a script with that version on PYTHONPATH.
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
from msdmt.forecast.metrics import measure
from msdmt.forecast.predictions import Predictions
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
    ("combat_elite", "2024-04-01", 0.707),
    ("combat_elite", "2024-04-08", 0.705),
    ("combat_elite", "2024-04-15", 0.701),
    ("oulad", "2014-12-01", 0.818),
    ("oulad", "2015-02-02", 0.867),
    ("travel", "2017-02-01", 0.884),
]


def games(data):
    actions = {"path": str(data / "travian/actions.parquet"), "time": "time"}
    edges = actions | {"source": "source", "target": "target", "directed": True}
    rosters = {"path": str(data / "travian/alliances.csv.gz"), "time": "day"}
    sessions = {"path": str(data / "gran_turismo/sessions.csv.gz"), "player": "pid"}
    lines = {"path": str(data / "online_retail/invoice_lines.csv.gz")}
    lines |= {"player": "CustomerID", "time": "InvoiceDate"}

    def table(path, **columns):
        return {"path": str(data / path), "time": "time"} | columns

    def events(folder, days):
        return {
            "windows": dict.fromkeys(("observe", "cohort", "label"), days),
            "events": table(f"{folder}/events.parquet", player="player", event="event"),
        }

    ties = table("travel_answers/ties.parquet", source="source", target="target")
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
        "combat_elite": events("combat_elite", 7)
        | {"payments": table("combat_elite/payments.parquet", player="player", amount="amount")},
        "oulad": events("oulad", 14),
        "travel": events("travel_answers", 90)
        | {"relations": {k: ties | {"where": {"relation": k}} for k in ("comment", "answer")}},
    }
    return {name: Game.model_validate({"name": name} | own) for name, own in described.items()}


def backtests(data, names):
    print(" " * 24, "players churners  trees   ours    gain calib.  CPU s      RMSE  revenue")
    gains = []
    for name, day, trees in (row for row in TO_BEAT if row[0] in names):
        game, cutoff, start = games(data)[name], date.fromisoformat(day), time.process_time()
        model = train(read_logs(game, cutoff))
        logs = read_logs(game)
        scores = score(model, logs, cutoff)
        seconds = time.process_time() - start
        table = labels_at(logs, cutoff).with_columns(scores.table["churn_probability"])
        if game.payments:
            table = table.with_columns(scores.table["expected_payment"])
        found, payment = measure(Predictions(table, table, "")), ""
        if game.payments:
            revenue = np.array(scores.revenue) / table["payment"].sum()
            payment = "{:9.3f}  {:.3f} of actual ({:.2f} to {:.2f})".format(found["rmse"], *revenue)
        gains.append(found["auc"] - trees)
        print(
            f"{name:13} {day} {len(table):7} {table['churned'].sum():8} {trees:6.3f}",
            f"{found['auc']:6.4f} {gains[-1]:+7.3f} {found['calibration_error']:6.3f}",
            f"{seconds:6.0f} {payment}",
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
    names = list(games(Path()))
    parser.add_argument("--log", nargs="+", choices=names, default=names)
    parser.add_argument("--commands", action="store_true")
    arguments = parser.parse_args()
    if arguments.commands:
        commands(arguments.data.absolute())
    else:
        backtests(arguments.data.absolute(), arguments.log)
