"""A program or a command line that follows the released manual keeps working."""

import shutil

import polars as pl
import pytest
from cyclopts import CycloptsError

from tests.manual import RELEASE, blocks, commands, options_of, parse, run_examples

MANUAL = RELEASE / "manual.md"
EXPERIMENTS, PROFILES, SIMULATOR, YOUR_OWN_GAME = blocks(MANUAL, "python")


def test_fitting_one_row(tmp_path):
    names = run_examples([EXPERIMENTS], tmp_path)
    assert names["measure"](names["fit"])["auc"] > 0.6


def test_finding_profiles(tmp_path):
    findings = run_examples([PROFILES], tmp_path)["findings"]
    assert len(pl.read_csv(tmp_path / "profiles/profiles.csv")) == len(findings.players) > 250
    assert (tmp_path / "profiles/report.html").exists()


def test_simulating_a_game(tmp_path):
    game = run_examples([SIMULATOR], tmp_path)["game_yaml"]
    assert (tmp_path / game).samefile(tmp_path / "act-logs/game.yaml")


def test_training_and_scoring(tmp_path):
    names = run_examples([YOUR_OWN_GAME], tmp_path)
    assert names["measure"](names["fits"]["msdmt_plus"])["auc"] > 0.6
    released = pl.read_parquet(RELEASE / "expected/scores.parquet")
    assert set(names["scores"].table["player_id"]) == set(released["player_id"])


@pytest.mark.parametrize("words", commands(MANUAL), ids=" ".join)
def test_a_command_line_gives_valid_options(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(RELEASE / "tune", "results/tune")
    for name, text in zip(["compare", "profile", "serve"], blocks(MANUAL, "yaml"), strict=True):
        (tmp_path / f"{name}.yaml").write_text(text)
    assert type(options_of(*words)).__name__.lower().startswith(words[0])


def test_an_unknown_flag_would_be_noticed():
    with pytest.raises(CycloptsError):
        parse(["compare", "act", "--no-such-flag", "1"])
