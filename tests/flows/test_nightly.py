import polars as pl
import pytest

from flows.options.tables import NightlyOptions
from flows.steps.history import history_folder
from msdmt.evaluation.nightly import load_nights
from tests.sites import BRIEF


def folder_of(**options):
    return history_folder(NightlyOptions(games=["act"], **options), "act")


@pytest.mark.parametrize(
    "options", [{"most_cutoffs": 3}, {"seeds": 2}, {"players": 50}, {"training": {"epochs": 3}}]
)
def test_other_settings_start_another_history(options):
    assert folder_of(**options) != folder_of()


def test_where_and_when_a_night_runs_does_not():
    where = {"out": "there", "workers": 3, "wandb": {"mode": "disabled"}}
    assert folder_of(**where, world_seed=4, until="2020-01-01", cutoff="2019-12-01") == folder_of()


def test_a_night_keeps_the_scores_of_its_table_once(msdmt, shared_site, small_game, tmp_path):
    command = ["nightly", small_game, "--rows", "portrait", "--seeds", 1, *BRIEF, "--out", tmp_path]
    assert "the first night" in msdmt(*command).stdout
    assert "nothing new since the last night" in msdmt(*command).stdout
    [folder] = shared_site.home.glob("nightly/act-*")
    [night] = load_nights(folder)
    table = pl.read_csv(tmp_path / "results.csv").filter(method="portrait", metric="auc")
    assert night.mean("portrait", "auc") == pytest.approx(table["mean"].item())
    assert night.finished.timestamp() > small_game.stat().st_mtime
    assert [path.name for path in tmp_path.glob(".*")] == [".msdmt-outputs.json"]
