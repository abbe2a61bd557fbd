"""The smallest fault of each kind that the audit catches, in a made-up game of 400 players a day.

python -m tests.benchmarks.audit [--seeds 2] [--only server cents]

A fault is caught if the logs are refused, a gap is found, a column is left out, or the tables are
read as the clean ones. A size is given if it and the larger sizes tried are caught for every seed.
"""

import argparse
from tempfile import TemporaryDirectory

from msdmt.errors import InputError
from tests.data.faults import DAYS, KINDS, between, export, faulty

SIZES = (0.8, 0.6, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.06, 0.03, 0.01)
LARGER = {"events repeat": (1,), "a column knows the future": (1, 0.97, 0.94, 0.9, 0.85)}
WHEN = {
    "last 4 days": between(DAYS - 4, DAYS + 1),
    "10 earlier days": between(30, 40),
    "all along": between(0, DAYS + 1),
}
UNKNOWABLE = ("a server stops", "orders go missing")
"""All along, these are just a smaller game."""


def totals(logs):
    return logs.daily.drop("player", "day").sum().collect().row(0), logs.portrait_features[1:]


def caught(kind, size, days, seed, right):
    with TemporaryDirectory() as folder:
        try:
            logs = export(folder, **faulty(kind, size, days, seed), seed=seed)
        except InputError:
            return True
        return bool(logs.findings.gaps) or totals(logs) == right


def smallest(kind, days, clean):
    found = "none"
    for size in LARGER.get(kind, ()) + SIZES:
        if not all(caught(kind, size, days, seed, right) for seed, right in enumerate(clean)):
            break
        found = f"{size:.0%}"
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--only", nargs="+", default=[""], help="words in the kinds' names")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        clean = [totals(export(folder, seed=seed)) for seed in range(options.seeds)]
    print(f"{'':26}", *(f"{title:>16}" for title in WHEN))
    for kind in (kind for kind in KINDS if any(word in kind for word in options.only)):
        sizes = (
            "" if kind in UNKNOWABLE and when == "all along" else smallest(kind, days, clean)
            for when, days in WHEN.items()
        )
        print(f"{kind:26}", *(f"{size:>16}" for size in sizes), flush=True)


if __name__ == "__main__":
    main()
