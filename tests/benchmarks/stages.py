"""Each stage through the library on simulated `act`, and again with ten times the players.

Stages that stop early are timed for a fixed number of epochs, so that both sizes do the same work.
"""

import argparse
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from msdmt.data.cutoffs import labelled_cutoff
from msdmt.data.features import snapshot_at
from msdmt.data.labels import labels_at
from msdmt.data.reading import read_logs
from msdmt.data.splits import Split
from msdmt.forecast.experiment import Fold, fit_recipe
from msdmt.forecast.rows import find_row
from msdmt.forecast.scoring import score
from msdmt.forecast.training import train
from msdmt.model.settings import NetworkSettings, TrainingSettings
from msdmt.profiles.pipeline import profile
from msdmt.report.check.overview import write_check
from msdmt.simulate.generate import simulate
from msdmt.simulate.world import load_world

ROWS = ["portrait", "behavior_lstm", "social", "msdmt_multi"]


def stages(players, folder):
    seconds = {}

    def timed(name, work, *arguments):
        start = time.perf_counter()
        made = work(*arguments)
        seconds[name] = time.perf_counter() - start
        return made

    game = timed("simulate", simulate, load_world("act", players), folder / "act")
    logs = timed("read", read_logs, game)
    cutoff = labelled_cutoff(logs)
    period = timed("snapshot", lambda: (snapshot_at(logs, cutoff), labels_at(logs, cutoff)))
    timed("check", write_check, logs, cutoff, folder)
    fold, brief = Fold.of(period, Split()), TrainingSettings(epochs=1)
    for row in ROWS:
        recipe = find_row(row, list(period[0].graphs)).recipe(["churn"], best="team")
        timed(f"{row}, an epoch", fit_recipe, fold, recipe, NetworkSettings(), brief)
    model = timed("train", partial(train, most_cutoffs=1), logs)
    timed("score", score, model, logs)
    division = read_logs(simulate(load_world("division", players), folder / "division"))
    timed("profile division", profile, division)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=1000)
    players = parser.parse_args().players
    torch.set_num_threads(1)
    runs = []
    for size in (200, players, 10 * players):  # the first pays for imports and compiling
        with TemporaryDirectory() as folder:
            runs.append(stages(size, Path(folder)))
    _, small, large = runs
    print(f"{'seconds, for players':26}{players:8,}{10 * players:8,}   ratio")
    for name in small:
        print(f"{name:26}{small[name]:8.2f}{large[name]:8.2f}{large[name] / small[name]:8.1f}")


if __name__ == "__main__":
    main()
