"""Commands as a user types them. Each suite starts on a new home, so nothing is cached.

Memory is the peak of the largest process.
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.sites import Site


def every_command(players):
    return [
        f"simulate act --players {players} --out logs",
        "check logs/game.yaml",
        "compare logs/game.yaml --seeds 1",
        "ablate logs/game.yaml --seeds 1",
        "tune logs/game.yaml --row portrait --trials 10",
        "train logs/game.yaml",
        "score logs/game.yaml --model results/train",
        "clean",
    ]


def grid(workers):
    game = "act --players 2000 --no-baselines"
    prepare = f"ablate {game} --rows portrait --seeds 1 --training.epochs 1"
    return [prepare, f"ablate {game} --workers {workers}"]


SUITES = {
    "start-up": ["--help", "compare --help", "compare act --config wrong.yaml"],
    "demo": ["demo", "demo"],
    "small": every_command(500),
    "profile": ["profile division", "profile division"],
    "one-worker": grid(1),
    "two-workers": grid(2),
}
LONG = {
    "five-seeds": ["compare act ccg --ablations --players 2000"],
    "full": [
        "compare act ccg --ablations --seeds 1",
        "check act",
        "train act",
        "score act --model results/train",
    ],
}


def run(lines, folder):
    with Site(folder) as site:
        (folder / "wrong.yaml").write_text("sedes: 2")
        for line in lines:
            start = time.monotonic()
            process = site.start(*line.split())
            _, status, used = os.wait4(process.pid, 0)
            seconds, cpu = time.monotonic() - start, used.ru_utime + used.ru_stime
            assert bool(status) == ("wrong" in line), process.output
            print(
                f"{seconds:7.1f} s {cpu:7.1f} CPU s {used.ru_maxrss / 2**20:5.2f} GB  msdmt {line}",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    known = SUITES | LONG
    about = f"of: {', '.join(known)}; or command lines joined by ';'"
    parser.add_argument("suites", nargs="*", default=SUITES, help=about)
    parser.add_argument("--keep", type=Path, help="a new folder for the homes and results")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for number, name in enumerate(options.suites):
            folder = Path(options.keep or scratch).absolute() / str(number)
            folder.mkdir(parents=True)
            run(known.get(name) or name.split(";"), folder)


if __name__ == "__main__":
    main()
