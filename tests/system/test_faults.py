"""Whatever happens to a run, running it again gives the numbers of an undisturbed one."""

import os
import re
import signal
import subprocess

import httpx
import optuna
import polars as pl
import psutil
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage

from tests.offline_runs import offline_runs
from tests.sites import Site, wait_for

pytestmark = pytest.mark.system

ROWS, SEEDS = ["portrait_cnn", "behavior_lstm", "msdmt_multi"], 2
FITS = (len(ROWS) + 3) * SEEDS  # three more rows choose the relation


@pytest.fixture(scope="module")
def command(small_game):
    rows = ["--rows", *ROWS, "--seeds", SEEDS, "--training.epochs", 4]
    return ["compare", small_game, *rows, "--workers", 2, "--device", "cpu"]


@pytest.fixture(scope="module")
def undisturbed(command, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("undisturbed")) as site:
        site.run(*command[:-4], "--workers", 1, "--device", "cpu")
        assert not site.processes()
        return results(site)


def results(site, out="results/compare"):
    return (site.folder / out / "results.csv").read_text()


def finished_fits(site):
    return {
        fit.parent.name: fit.stat().st_mtime_ns
        for fit in site.home.glob("cache/fits/fit-*/fit.json")
    }


def midway(site, command):
    process = site.start(*command)
    wait_for(lambda: len(finished_fits(site)) >= 3 and any(site.home.glob("cache/fits/.partial-*")))
    return process


def assert_recovered(site, before, undisturbed):
    after = finished_fits(site)
    assert before.items() <= after.items() and len(after) == FITS
    assert results(site) == undisturbed
    assert not list(site.folder.rglob(".partial-*"))
    mirrored = [(run.job_type, run.config.get("seed")) for run in offline_runs(site.home)]
    assert sorted(m for m in mirrored if m[0] != "tables") == sorted(
        (row, seed) for row in ROWS for seed in range(SEEDS)
    )
    wait_for(lambda: not site.processes(), seconds=20)


def test_killing_a_worker(site, command, undisturbed):
    process = midway(site, command)
    before = finished_fits(site)
    children = psutil.Process(process.pid).children()
    next(child for child in children if "spawn_main" in " ".join(child.cmdline())).kill()
    assert process.wait(300) == 0, process.output
    assert_recovered(site, before, undisturbed)


@pytest.mark.parametrize("stop", ["kill -9", "ctrl-c"])
def test_stopping_the_flow(site, command, undisturbed, stop):
    process = midway(site, command)
    if stop == "kill -9":
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 130
        assert "run the same command to resume" in process.output
        assert "Traceback" not in process.output, process.output
    process.wait()
    wait_for(lambda: not site.processes(), seconds=30)
    before = finished_fits(site)
    assert len(before) < FITS and not (site.folder / "results").exists()
    site.run(*command)
    assert_recovered(site, before, undisturbed)
    site.serve("--nightly.cron", "off")
    assert [run["state_type"] for run in site.flow_runs("compare")] == ["CRASHED", "COMPLETED"]


def test_one_fit_that_raises_leaves_the_rest_of_the_table(site, command, undisturbed):
    failed = site.run(*command, "--network.day-units", 10**12, ok=False)
    assert re.findall(r"Failed: act: (\w+), seed (\d)", failed.stderr) == [
        ("behavior_lstm", "0"),
        ("behavior_lstm", "1"),
    ]
    table, whole = (pl.read_csv(text.encode()) for text in (results(site), undisturbed))
    assert set(table.filter(method="behavior_lstm")["mean", "note"].rows()) == {
        (None, "the fit failed for seed 0, 1")
    }
    others = pl.col("method") != "behavior_lstm"
    assert table.filter(others)["mean"].equals(whole.filter(others)["mean"])
    assert not site.processes()


def test_fits_that_diverge_are_named(site, small_game):
    flags = ["--rows", "portrait", "recency", "--seeds", 1, "--training.learning-rate", 1e30]
    failed = site.run("ablate", small_game, *flags, ok=False)
    assert "Failed: act: portrait, seed 0: FloatingPointError: Training diverged" in failed.stderr
    table = pl.read_csv(results(site, "results/ablate").encode()).filter(metric="auc")
    assert dict(table["method", "runs"].rows()) == {"portrait": 0, "recency": 1, "truth": 1}


def test_a_full_disk(site, command, undisturbed):
    fits = site.home / "cache" / "fits"
    fits.mkdir(parents=True)
    mount = ["mount", "-t", "tmpfs", "tmpfs", fits, "-o"]
    if subprocess.run([*mount, "size=72k"], capture_output=True).returncode:
        pytest.skip("needs the right to mount a small file system")
    try:
        failed = site.run(*command, ok=False)
        assert "No space left on device" in failed.stderr
        before = finished_fits(site)
        assert 0 < len(before) < FITS
        subprocess.run([*mount, "remount,size=64m"], check=True)
        site.run(*command)
        assert before.items() <= finished_fits(site).items()
        assert results(site) == undisturbed and not site.processes()
    finally:
        subprocess.run(["umount", "--lazy", fits], check=True)


def test_two_commands_at_once_on_one_home(site, command, undisturbed):
    first, second = site.start(*command), site.start(*command, "--out", "other")
    wait_for(lambda: len(finished_fits(site)) >= 3)
    before = finished_fits(site)
    assert (first.wait(400), second.wait(400)) == (0, 0), first.output + second.output
    assert results(site, "other") == undisturbed
    assert_recovered(site, before, undisturbed)


def test_the_server_of_a_one_off_command_needs_the_password(site, small_game):
    process = site.start("ablate", small_game)
    process.says("read logs")
    [server] = [p for p in site.processes() if "server_process" in " ".join(p.cmdline())]
    listening = [
        c.laddr for p in site.processes() for c in p.net_connections() if c.status == "LISTEN"
    ]
    assert {address.ip for address in listening} == {"127.0.0.1"}
    site.url = server.environ()["PREFECT_API_URL"].removesuffix("/api")
    for auth in (None, ("msdmt", "guess")):
        assert httpx.post(f"{site.url}/api/flow_runs/filter", auth=auth).status_code == 401
    assert site.flow_runs("ablate")[0]["state_type"] == "RUNNING"
    assert (site.home / "prefect" / "password").stat().st_mode & 0o077 == 0


def trials_in(journal):
    storage = JournalStorage(JournalFileBackend(str(journal)))
    return optuna.load_study(study_name=None, storage=storage).trials


def test_a_killed_study_resumes_with_every_finished_trial(site, small_game):
    command = ["tune", small_game, "--row", "portrait", "--trials", 30, "--workers", 2]
    process = site.start(*command)
    process.says("trial 11")
    process.kill()
    wait_for(lambda: not site.processes(), seconds=30)
    [journal] = site.home.glob("studies/*.journal")
    before = [trial for trial in trials_in(journal) if trial.state.is_finished()]
    with journal.open("a") as file:
        file.write('{"op_code": 5, "worker')  # as a kill in mid-write leaves it
    site.run(*command)
    trials = trials_in(journal)
    assert 8 <= len(before) < 30 and all(trials[trial.number] == trial for trial in before)
    assert len({trial.params["training.learning_rate"] for trial in trials}) == len(trials) == 30
    assert {trial.state.name for trial in trials} == {"COMPLETE", "PRUNED"}
