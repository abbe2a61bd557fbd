import json
import re
from datetime import timedelta
from statistics import fmean

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import msdmt as library
from msdmt.data.reading import read_logs
from msdmt.forecast.rows import table_rows
from msdmt.settings import CONFIGS
from msdmt.simulate.generate import simulate
from msdmt.simulate.world import load_world
from tests.offline_runs import offline_runs
from tests.sites import BRIEF, wait_for

PAPER_ROWS = list(table_rows(["chat", "friend", "team"], ["methods", "ablations"]))
OPTIONS = ["--seeds", 2, *BRIEF, "--no-baselines", "--wandb.project", "tables"]


@pytest.fixture(scope="module")
def compared(msdmt, small_game, tmp_path_factory):
    out = tmp_path_factory.mktemp("compare")
    return out, msdmt("compare", small_game, "--ablations", *OPTIONS, "--out", out)


def mirrored(site):
    return [run for run in offline_runs(site.home) if run.project == "tables"]


def test_compare_fills_both_tables_and_says_that_they_are_simulated(compared):
    out, done = compared
    results = pl.read_csv(out / "results.csv")
    assert results.columns[:6] == ["game", "method", "metric", "mean", "stderr", "runs"]
    assert results["method"].unique(maintain_order=True).to_list() == [*PAPER_ROWS, "truth"]
    paper = results.filter(pl.col("metric").is_in(["acc", "auc", "f1", "rmse", "mae"]))
    assert len(paper) == 5 * (len(PAPER_ROWS) + 1)
    assert paper["runs"].to_list() == [2] * len(paper)
    assert paper["stderr"].is_finite().all() and results["simulated"].all()
    report = (out / "report.html").read_text()
    for text in ("Table II)", "Table III)", "Simulated data: act"):
        assert text in report and text in done.stdout
    assert "Learning curves" in report and 'src="http' not in report
    assert done.stdout.rstrip().endswith(str(out / "report.html"))


def test_a_notebook_gives_the_same_cells_exactly(compared, small_game):
    rows = ["behavior_cnn_lstm", "msdmt_multi", "portrait_social"]
    tables = library.compare(
        library.read_logs(small_game), rows=rows, seeds=2, training={"epochs": 2}
    )
    results = pl.read_csv(compared[0] / "results.csv", schema=tables.table.schema)
    wanted = results.filter(pl.col("method").is_in([*rows, "truth"]))
    assert_frame_equal(tables.table, wanted, check_exact=True)


def test_equal_rows_are_fitted_once(compared):
    out, done = compared
    auc = dict(pl.read_csv(out / "results.csv").filter(metric="auc")["method", "mean"].rows())
    assert auc["msdmt"] == auc["msdmt_multi"] != auc["msdmt_single"]
    assert "msdmt_multi, seed 0" in done.stderr and "msdmt, seed 0" not in done.stderr


def test_wandb_holds_every_row_with_the_numbers_of_results_csv(compared, shared_site):
    results, runs = pl.read_csv(compared[0] / "results.csv"), mirrored(shared_site)
    assert all(run.finished for run in runs)
    for method in PAPER_ROWS:
        own = [run for run in runs if run.job_type == method]
        assert sorted(run.config["seed"] for run in own) == [0, 1]
        for run in own:
            assert run.config["simulated"] and run.config["training"]["epochs"] == 2
            assert run.group == f"act {run.config['cutoff']}"
            assert [epoch["epoch"] for epoch in run.history] == [1, 2]
            assert any(key.endswith("/validation_loss") for key in run.history[0])
        for metric, mean in results.filter(method=method)["metric", "mean"].rows():
            assert fmean(run.summary[f"test/{metric}"] for run in own) == pytest.approx(mean)

    summary = next(run for run in runs if run.job_type == "tables")
    for table in ("methods", "ablations"):
        logged = json.loads(next(summary.folder.glob(f"files/media/table/{table}_*")).read_text())
        expected = results.filter(table=table).drop("table")
        assert (logged["columns"], logged["data"]) == (
            expected.columns,
            [*map(list, expected.rows())],
        )


def test_no_player_id_goes_to_wandb(msdmt, shared_site, small_game, tmp_path):
    logs = read_logs(small_game)
    events = logs.shards[0].select("time", who="secret-" + pl.col("player")).collect()
    events.write_parquet(tmp_path / "events.parquet")
    (tmp_path / "game.yaml").write_text("events: {path: events.parquet, player: who, time: time}")
    msdmt("ablate", tmp_path, "--seeds", 1, *BRIEF, "--no-baselines", "--out", tmp_path / "out")
    runs = [run for run in offline_runs(shared_site.home) if not run.config["simulated"]]
    files = [file for run in runs for file in run.folder.rglob("*") if file.is_file()]
    assert files and not any(b"secret-" in file.read_bytes() for file in files)

    # With one table of events, what can run has run, and the rest says why not.
    results = pl.read_csv(tmp_path / "out" / "results.csv")
    notes = {
        (m, metric): (mean, note)
        for m, metric, mean, note in results["method", "metric", "mean", "note"].rows()
    }
    assert notes["social", "auc"] == (None, "the game has no relations")
    assert notes["msdmt", "rmse"] == (None, "the game has no payments table")
    assert notes["msdmt", "auc"] == notes["portrait_behavior", "auc"]
    assert "Real logs, not simulated" in (tmp_path / "out" / "report.html").read_text()


def test_ablate_reuses_the_fits_of_compare_and_mirrors_none_twice(
    compared, msdmt, shared_site, small_game, tmp_path
):
    before = len(mirrored(shared_site))
    done = msdmt("ablate", small_game, *OPTIONS, "--out", tmp_path)
    assert re.search(r"\b1 steps run", done.stderr)  # its report
    assert len(mirrored(shared_site)) == before + 1
    ablations = pl.read_csv(compared[0] / "results.csv").filter(table="ablations")
    assert pl.read_csv(tmp_path / "results.csv").filter(table="ablations").equals(ablations)


def test_a_command_shows_in_the_served_ui_with_its_tasks_and_artifacts(compared, shared_site):
    runs = shared_site.flow_runs("compare")
    [run] = [run for run in runs if run["parameters"]["options"]["out"] == str(compared[0])]
    assert run["name"].startswith("compare act 20") and run["state_type"] == "COMPLETED"
    artifacts = shared_site.artifacts(run)
    assert [each["data"] for each in artifacts if each["type"] == "progress"] == [100]
    text = "".join(each["data"] for each in artifacts if each["type"] == "markdown")
    assert r"| gcn\_team |" in text and "data:image/svg+xml" in text
    own = {"flow_runs": {"id": {"any_": [run["id"]]}}}
    names = lambda: [task["name"] for task in shared_site.api("task_runs/filter", own)]  # noqa: E731
    wait_for(lambda: "act: msdmt_multi, seed 1" in names())


def test_a_split_by_time_tests_everyone_after_the_training_labels_end(msdmt, small_game, tmp_path):
    (tmp_path / "time.yaml").write_text("split: time\nseeds: 3\ntraining: {epochs: 9, patience: 2}")
    flags = [
        "--config",
        tmp_path / "time.yaml",
        "--seeds",
        1,
        *BRIEF,
        "--rows",
        "portrait",
        "recency",
    ]
    msdmt("ablate", small_game, *flags, "--out", tmp_path)
    cutoff, players = pl.read_csv(tmp_path / "cohorts.csv", try_parse_dates=True)[
        "cutoff", "players"
    ].row(0)
    report = (tmp_path / "report.html").read_text()
    assert f"of {players} churn" in report and "All of them are tested" in report
    assert f"{cutoff - timedelta(14)}, {cutoff - timedelta(7)}." in report
    assert "training.epochs = 2, training.patience = 2" in report  # flags over the file
    runs = pl.read_csv(tmp_path / "results.csv").filter(metric="auc")["method", "runs"].rows()
    assert runs == [("portrait", 1), ("recency", 1), ("truth", 1)]


def test_late_events_redo_the_work_that_read_them(msdmt, tmp_path):
    rows = [f"p{n},2024-03-{day:02}" for n in range(30) for day in range(1, 10 + n % 2 * 9)]
    events = tmp_path / "events.csv"
    (tmp_path / "game.yaml").write_text("events: {path: events.csv, player: who, time: at}")
    churners = []
    for late in ([], ["p0,2024-03-12"]):
        events.write_text("\n".join(["who,at", *rows, *late]))
        msdmt("check", tmp_path, "--cutoff", "2024-03-10", "--out", tmp_path / "out")
        churners.append(pl.read_csv(tmp_path / "out" / "cohorts.csv")["churners"].item())
    assert churners == [15, 14]


def test_simulate_writes_the_same_logs_as_the_library_and_spares_other_files(msdmt, tmp_path):
    (tmp_path / "tiny.yaml").write_text(
        (CONFIGS / "games" / "ccg.yaml").read_text().replace("\nserver_size:", "\n#")
        + "server_size: 40\n"
    )
    out, world = tmp_path / "out", load_world(tmp_path / "tiny.yaml", players=80)
    for players in (120, 80):  # the smaller game must not inherit a server
        msdmt("simulate", tmp_path / "tiny.yaml", "--players", players, "--out", out)
    simulate(world, tmp_path / "plain")
    files = [
        {f.relative_to(d): f.read_bytes() for f in d.rglob("*.*")}
        for d in (out, tmp_path / "plain")
    ]
    assert world.shards == 2 and files[0] == files[1]
    (tmp_path / "game.yaml").write_text("simulated: true")
    assert "is in the way" in msdmt("simulate", "ccg", "--out", tmp_path, ok=False).stderr
