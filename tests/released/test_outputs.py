"""What release ee33b50 left under --out and MSDMT_HOME carries on under today's commands."""

import json
import re
import shutil
from hashlib import sha256

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from ruamel.yaml import YAML

from tests.manual import RELEASE, STORED, options_of

NO_WANDB = ["--wandb.mode", "disabled"]
ONE_FIT = ["--rows", "portrait", "--seeds", 1, *NO_WANDB]


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(RELEASE, tmp_path / "stored")


@pytest.fixture
def game(stored):
    return stored / "game/game.yaml"


def assert_keeps(found, released, **tolerance):
    """Later releases may add columns."""
    assert_frame_equal(found.select(released.columns), released, **tolerance)


def assert_same_csv(found, released):
    assert_keeps(pl.read_csv(found), pl.read_csv(released))


def row_of(report, label):
    """The cells that follow `label` in a table of the report."""
    cells = re.search(rf">{label}</td>(<td.*?)</tr>", report.read_text("utf-8"), re.DOTALL)[1]
    return re.findall(r">([^<]+)</td>", cells)


def test_a_score_folder_is_added_to_and_its_history_judged(msdmt, stored, game):
    out, model = stored / "score", STORED / "format-1/model"
    msdmt("score", game, "--model", model, "--profiles", stored / "profile", "--out", out)
    released = pl.read_parquet(RELEASE / "expected/scores.parquet").select(
        "player_id", "churn_probability", "pay_probability", "expected_payment", "profile"
    )
    assert_keeps(pl.read_parquet(out / "scores.parquet"), released, rel_tol=1e-3)

    # Players, expected churners, churners and AUC.
    assert row_of(out / "report.html", "2021-04-05")[:4] == ["101", "5", "9", "0.878"]
    assert row_of(out / "report.html", "2021-04-12")[:4] == ["125", "5", "12", "0.904"]
    for earlier in ("history/2021-04-05.parquet", "history/2021-04-12.parquet"):
        assert (out / earlier).read_bytes() == (RELEASE / "score" / earlier).read_bytes()
    assert (out / "history/2021-04-19.parquet").exists()


def test_saved_profiles_place_the_same_players_under_the_designers_names(msdmt, stored, game):
    out = stored / "april"
    msdmt("profile", game, "--from", "2021-04-01", "--model", stored / "profile", "--out", out)
    assert {"Brawlers", "Collectors"} < set(pl.read_csv(out / "profiles.csv")["profile"])
    for name in ("profiles.csv", "migration.csv"):
        assert_same_csv(out / name, RELEASE / f"expected/april-{name}")


def test_a_profile_folder_keeps_its_names_when_the_command_is_run_again(msdmt, stored, game):
    out, released = stored / "profile", RELEASE / "profile"
    msdmt("profile", game, "--to", "2021-03-31", "--out", out)
    assert_same_csv(out / "profiles.csv", released / "profiles.csv")
    assert (out / "designers.yaml").read_bytes() == (released / "designers.yaml").read_bytes()


@pytest.mark.parametrize("command", ["compare", "ablate", "nightly", "train", "tune"])
@pytest.mark.parametrize("protocol", ["test_seed: 0", "split: time"])
def test_best_yaml_is_a_config(stored, game, command, protocol):
    """A study that was split by time wrote `split: time` in place of `test_seed`."""
    best = stored / "tune/best.yaml"
    best.write_text(best.read_text().replace("test_seed: 0", protocol))
    options = options_of(command, game, "--config", best).model_dump()
    released = YAML(typ="safe").load(best)
    for group in ("network", "training"):
        assert options[group].items() >= released.pop(group).items()
    assert options.items() >= released.items()


def test_a_study_is_found_under_its_name_and_resumed(msdmt, shared_site, stored, game):
    [journal] = (RELEASE / "home/studies").iterdir()
    shutil.copytree(journal.parent, shared_site.home / "studies", dirs_exist_ok=True)
    out, flags = stored / "tune", ["--row", "msdmt_multi", "--training.epochs", 3, *NO_WANDB]
    assert journal.name in msdmt("tune", game, *flags, "--trials", 4, "--out", out).stderr
    trials = pl.read_csv(out / "trials.csv")
    assert len(trials) == 4
    assert_keeps(trials.head(3), pl.read_csv(RELEASE / "tune/trials.csv"))
    grown = (shared_site.home / "studies" / journal.name).read_bytes()
    assert grown.startswith(journal.read_bytes()) and len(grown) > journal.stat().st_size


def test_a_simulated_game_s_nights_are_found_and_compared(msdmt, shared_site, stored):
    name = "nightly/ccg-dd34c4ae"
    history = shutil.copytree(RELEASE / "home" / name, shared_site.home / name)
    flags = ["--players", 100, "--training.epochs", 2, "--out", stored / "night"]
    assert "against 1 earlier night" in msdmt("nightly", "ccg", *ONE_FIT, *flags).stdout
    assert len(list(history.glob("*.json"))) == 2


def released_history_name(game):
    """It holds the path of game.yaml, so the release's rule is restated here for any path."""
    settings = {
        "network": {
            "portrait_units": 128,
            "filters": 32,
            "kernel": 4,
            "behavior_units": 64,
            "graph_units": 32,
            "dropout": 0.07143136752361964,
        },
        "rows": ["portrait"],
        "seeds": 1,
        "test_seed": 0,
        "training": {
            "epochs": 3,
            "batch_size": 256,
            "learning_rate": 0.0012822654972110524,
            "weight_decay": 0.0018393587905432506,
        },
    }
    return "toy-" + sha256(json.dumps([str(game), settings, {}]).encode()).hexdigest()[:8]


def test_a_studio_s_nights_are_found_and_compared(msdmt, shared_site, stored, game):
    history = shared_site.home / "nightly" / released_history_name(game.resolve())
    shutil.copytree(RELEASE / "home/nightly/toy-d09ade9f", history)
    flags = ["--config", stored / "tune/best.yaml", "--out", stored / "night"]
    assert "against 2 earlier nights" in msdmt("nightly", game, *ONE_FIT, *flags).stdout
    assert len(list(history.glob("*.json"))) == 3
    assert "0.853" in row_of(stored / "night/report.html", "AUC")  # the mean of 1.000 and 0.706
