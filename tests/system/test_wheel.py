"""The package works when installed, away from the checkout."""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import polars as pl
import pytest

from tests.sites import Site

pytestmark = pytest.mark.system

CHECKOUT = Path(__file__).parents[2]


def wheel(source, scratch):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", scratch, source], check=True)
    return next(scratch.glob("*.whl"))


def git_url(source, scratch):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*who, "commit", "-m", "Add everything"]):
        subprocess.run(["git", *command], cwd=source, check=True, capture_output=True)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_the_demo_and_a_served_run_work_beside_a_users_own_flows_and_tasks(package, tmp_path):
    source, venv, work = tmp_path / "source", tmp_path / "venv", tmp_path / "work"
    shutil.copytree(CHECKOUT, source, ignore=shutil.ignore_patterns(".*", "results", "__pycache__"))
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run(
        [venv / "bin/pip", "install", "--no-deps", package(source, tmp_path)], check=True
    )
    shutil.rmtree(source)
    # The dependencies are borrowed. Their folder's own .pth files, and so the checkout, are not.
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (work / "flows").mkdir(parents=True)
    for theirs in ("flows/__init__.py", "tasks.py", "configs.py"):
        (work / theirs).write_text("raise SystemExit('imported the wrong module')")

    with Site(work, bin=venv / "bin", PYTHONPATH="") as site:
        site.serve("--nightly.cron", "off")
        site.run("demo")
        results = (
            pl.read_csv(work / "results/demo/results.csv").filter(metric="auc").drop_nulls("mean")
        )
        rows = results.group_by("table").agg(pl.col("method").n_unique())
        assert {("methods", 10), ("ablations", 7)} <= set(rows.rows())
        links = re.findall(r'href="\./([^"]+)"', (work / "results/demo/report.html").read_text())
        assert len(links) >= 5 and all((work / "results/demo" / link).exists() for link in links)
        assert "\n0 steps run" in "\n" + site.run("demo").stderr

        site.run("simulate", "ccg", "--players", 100, "--out", "logs")
        options = {"games": ["logs/game.yaml"], "seeds": 1, "rows": ["portrait"], "out": "served"}
        site.trigger("ablate", **options)
        assert "Simulated data: ccg" in (work / "served/report.html").read_text()
