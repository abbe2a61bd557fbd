"""Every benchmark that needs no outside data, one after another: `make bench`."""

import subprocess
import sys

SUITE = [
    "convolution",
    "training",
    "full_fit",
    "shapes",
    "simulation",
    "formats",
    "snapshot",
    "sorting",
    "audit",
    "mining",
    "profiles",
    "stages",
    "commands",
]

for name in SUITE:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"], check=True)
