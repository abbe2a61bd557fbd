"""Wall time of commands as a user types them, on a new home: from nothing, and then again."""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.sites import Site

GRID = "ablate act --players 2000 --seeds 2 --no-baselines --workers"
SUITES = {
    "start-up": ["--help", "compare --help", "compare act --config wrong.yaml"],
    "demo": ["demo", "demo"],
    "simulate": ["simulate act --players 100 --out small", "simulate act"],
    "profile": ["profile division", "profile division"],
    "one worker": [f"{GRID} 1"],
    "two workers": [f"{GRID} 2"],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"of: {', '.join(SUITES)}; or command lines")
    for name in parser.parse_args().suites or SUITES:
        with TemporaryDirectory() as folder, Site(Path(folder)) as site:
            (site.folder / "wrong.yaml").write_text("sedes: 2")
            for line in SUITES.get(name) or name.split(";"):
                start = time.monotonic()
                site.run(*line.split(), ok="wrong" not in line)
                print(f"{time.monotonic() - start:7.1f} s  msdmt {line.strip()}", flush=True)


if __name__ == "__main__":
    main()
