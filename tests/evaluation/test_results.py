import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import sem

from msdmt.data.cutoffs import labelled_cutoff
from msdmt.data.features import snapshot_at
from msdmt.data.labels import labels_at
from msdmt.data.reading import read_logs
from msdmt.data.splits import Split
from msdmt.errors import InputError
from msdmt.evaluation.results import Outcome, results_table
from msdmt.forecast.experiment import Fold, fit_recipe
from msdmt.forecast.predictions import Predictions
from msdmt.forecast.rows import find_row
from msdmt.model.settings import NetworkSettings, TrainingSettings


def period_of(game):
    logs = read_logs(game)
    cutoff = labelled_cutoff(logs)
    return snapshot_at(logs, cutoff), labels_at(logs, cutoff)


@pytest.fixture(scope="module")
def period(small_game):
    return period_of(small_game)


def fit(period, **training):
    recipe = find_row("msdmt", ["team"]).recipe(["churn", "payment"], "team")
    settings = TrainingSettings(epochs=1, **training)
    return fit_recipe(Fold.of(period, Split()), recipe, NetworkSettings(), settings)


def cells(outcome):
    table = results_table("game", False, [outcome])
    return {row["metric"]: row for row in table.iter_rows(named=True)}


def test_a_cell_is_the_mean_and_standard_error_over_seeds():
    errors = [1.0, 2.0, 6.0]
    tables = [
        pl.DataFrame({"churned": [True], "payment": 0.0, "expected_payment": e}) for e in errors
    ]
    cell = cells(Outcome("methods", "m", {n: Predictions(t, t, "") for n, t in enumerate(tables)}))[
        "mae"
    ]
    assert (cell["mean"], cell["stderr"], cell["runs"]) == (3, pytest.approx(sem(errors)), 3)


@pytest.mark.parametrize(
    ("change", "missing", "present", "note"),
    [
        ({"payment": 0.0}, "rmse", "auc", "too few players pay"),
        ({"churned": False}, "acc", "rmse", "too few players churn, or too few stay"),
    ],
)
def test_a_task_with_nothing_to_learn_is_unavailable(period, change, missing, present, note):
    row = cells(Outcome("methods", "m", {0: fit((period[0], period[1].with_columns(**change)))}))
    assert (row[missing]["mean"], row[missing]["note"]) == (None, note)
    assert row[present]["mean"] > 0 and row[present]["stderr"] is None


def test_shuffled_rows_change_no_players_result(period, small_game, tmp_path):
    for file in small_game.parent.glob("*/*.parquet"):
        copy = tmp_path / file.relative_to(small_game.parent)
        copy.parent.mkdir(exist_ok=True)
        pl.read_parquet(file).sample(fraction=1, shuffle=True, seed=0).write_parquet(copy)
    (tmp_path / "game.yaml").write_text(small_game.read_text())
    assert_frame_equal(fit(period_of(tmp_path)).test, fit(period).test, check_exact=True)


def test_divergence_is_an_error_and_not_a_row_of_nan(period):
    with pytest.raises(FloatingPointError, match="learning_rate"):
        fit(period, learning_rate=1e30)


def test_too_few_players_are_refused(period):
    few = np.arange(len(period[1])) < 2
    with pytest.raises(InputError, match="too few"):
        Fold.of((period[0].take(few), period[1].filter(few)), Split())
