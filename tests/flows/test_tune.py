import polars as pl
import pytest

from flows.options.tune import TuneOptions
from msdmt.settings import read_yaml
from tests.offline_runs import offline_runs


@pytest.mark.parametrize(
    ("given", "protocol"),
    [
        ({}, {"test_seed": 3}),
        ({"test_seed": 0}, {"test_seed": 0}),
        ({"split": "time"}, {"split": "time"}),
        ({"split": "time", "test_seed": 0}, {"split": "time", "test_seed": 0}),
    ],
)
def test_the_players_whom_an_earlier_study_saw_stay_out_of_the_test(given, protocol):
    assert TuneOptions(game="act", seed=3, **given).protocol == protocol


def test_a_study_grows_and_its_winner_feeds_other_commands(
    msdmt, shared_site, small_game, tmp_path
):
    flags = ["--row", "portrait_lstm", "--training.epochs", 5, "--seed", 3, "--out", tmp_path]
    msdmt("tune", small_game, "--trials", 4, *flags)
    first = pl.read_csv(tmp_path / "trials.csv")
    msdmt("tune", small_game, "--trials", 10, *flags)
    trials = pl.read_csv(tmp_path / "trials.csv")
    assert trials.head(4).equals(first)
    assert trials["training.learning_rate"].n_unique() == len(trials) == 10
    assert "network.kernel" not in trials.columns  # the row has no convolution
    logged = [run for run in offline_runs(shared_site.home) if run.job_type == "trial"]
    assert sorted(run.summary["validation_loss"] for run in logged) == sorted(
        trials["validation_loss"]
    )
    assert "How much each setting mattered" in (tmp_path / "report.html").read_text()

    best = read_yaml(tmp_path / "best.yaml")
    winner = trials.filter(state="complete").sort("validation_loss").row(0, named=True)
    assert best["training"]["learning_rate"] == winner["training.learning_rate"]
    assert best["test_seed"] == 3
    config = ["--config", tmp_path / "best.yaml", "--rows", "portrait_lstm", "--seeds", 2]
    msdmt("compare", small_game, *config, "--out", tmp_path / "again")
    # The truth does not depend on training, so equal scores mean the same test players.
    tested, again = (
        pl.read_csv(folder / "results.csv").filter(method="truth", metric="auc").row(0, named=True)
        for folder in (tmp_path, tmp_path / "again")
    )
    assert (again["mean"], again["stderr"]) == (tested["mean"], 0)
