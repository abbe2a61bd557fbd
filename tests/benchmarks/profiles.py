"""Profiles on the simulated `division`: `python -m tests.benchmarks.profiles`.

Prints how well the planted styles and migration are recovered, and what a game with no styles is
called. With `--players`, prints the time and memory of each stage at those sizes instead.
"""

import time
from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from sklearn.metrics import adjusted_rand_score

from msdmt.data.logs import Logs
from msdmt.data.reading import read_logs
from msdmt.profiles.assignment import assign
from msdmt.profiles.catalogue import mine_period
from msdmt.profiles.designers.choices import Choices, Clustering, Selection
from msdmt.profiles.findings import describe
from msdmt.profiles.fitting import fit_profiles
from msdmt.profiles.settings import PeriodSettings
from msdmt.report.profile.files import write_profiles
from msdmt.simulate.generate import simulate
from msdmt.simulate.world import load_world
from tests.benchmarks.memory import alone, peak_gb

MONTHS = {3: PeriodSettings(to=date(2016, 3, 31)), 4: PeriodSettings(from_=date(2016, 4, 1))}


def fit(catalogue, k=None):
    return fit_profiles("division", catalogue, Selection(), Clustering(k=k)).saved


def against(members, styles):
    """Players with five or more sessions, each with the style that was planted."""
    return members.filter(pl.col("sessions") >= 5).join(styles.drop("month"), "player")


def recovery(folder, seed, migration):
    logs = read_logs(simulate(load_world("division", seed=seed), folder))
    styles = pl.read_parquet(folder / "styles/*.parquet").cast({"player": pl.String})
    planted = {month: styles.filter(pl.col("month").dt.month() == month) for month in MONTHS}
    steady = styles.filter(pl.col("style").n_unique().over("player") == 1).unique("player")
    march, april = (mine_period(logs, period) for period in MONTHS.values())
    periods = [("March", march, planted[3]), ("April", april, planted[4])]
    for name, catalogue, truth in [
        *periods,
        ("Both, no movers", mine_period(logs, PeriodSettings()), steady),
    ]:
        six, auto = fit(catalogue, 6), fit(catalogue)
        scores = [
            adjusted_rand_score(*against(s.members, truth)["style", "cluster"]) for s in (six, auto)
        ]
        k = len(auto.definition.clusters)
        print(f"{seed:4}  {name:16}{scores[0]:12.3f}{k:13}{scores[1]:12.3f}", flush=True)
    if migration:
        saved = fit(march, 6)
        before = against(saved.members, planted[3])
        after = against(assign(april.sessions, saved.definition), planted[4])
        return _moves(before, after)


def _moves(before, after):
    """Each cluster is called by its commonest style in March."""
    names = dict(before.group_by("cluster").agg(pl.col("style").mode().min()).iter_rows())
    both = before.join(after, "player")
    called = pl.col("cluster", "cluster_right").replace_strict(names)
    planted = both.group_by(a="style", b="style_right").len("planted")
    found = both.with_columns(called).group_by(a="cluster", b="cluster_right").len("found")
    moves = planted.join(found, ["a", "b"], "left").fill_null(0).filter(pl.col("a") != pl.col("b"))
    return moves.sort("planted", descending=True).head(8)


def prepare(folder, players, days):
    game = simulate(load_world("division", players=players, days=days), folder / "raw")
    read_logs(game, None, folder / "logs").save(folder / "logs")


def stages(folder):
    logs, marks = Logs.load(folder / "logs"), [time.process_time()]
    catalogue = mine_period(logs, PeriodSettings())
    marks.append(time.process_time())
    found = fit_profiles("division", catalogue, Selection(), Clustering())
    marks.append(time.process_time())
    write_profiles(describe(logs, catalogue, found, Choices()), folder / "out")
    marks.append(time.process_time())
    peak = peak_gb()
    return len(catalogue.sessions.sequences.steps) / 1e6, *pl.Series(marks).diff()[1:], peak


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="*", default=[0])
    parser.add_argument("--players", type=int, nargs="*")
    parser.add_argument("--days", type=int)
    options = parser.parse_args()
    if options.players:
        titles = ("players", "M events", "mine CPU s", "cluster", "report", "peak GB")
        print("".join(f"{title:>12}" for title in titles))
        for players in options.players:
            with TemporaryDirectory() as folder:
                alone(prepare, Path(folder), players, options.days)
                figures = alone(stages, Path(folder))
            print(f"{players:12,}" + "".join(f"{figure:12.2f}" for figure in figures), flush=True)
        return
    print(f"seed  {'period':16}{'ARI, k = 6':>12}{'automatic k':>13}{'its ARI':>12}")
    for seed in options.seeds:
        with TemporaryDirectory() as folder:
            moves = recovery(Path(folder), seed, migration=seed == options.seeds[-1])
    print(f"\n{'March to April, by frozen profiles':36}{'planted':>9}{'found':>9}")
    for a, b, planted, found in moves.iter_rows():
        print(f"{f'{a} > {b}':36}{planted:9}{found:9}")
    with TemporaryDirectory() as folder:
        logs = read_logs(simulate(load_world("division", effects={"styles": 0}), Path(folder)))
    for k in (None, 6):
        weak = fit(mine_period(logs, PeriodSettings()), k).definition.weaknesses
        print(
            f"\nNo styles, k = {k or 'automatic'}:", "weak: " + "; ".join(weak) if weak else "CLEAR"
        )


if __name__ == "__main__":
    main()
