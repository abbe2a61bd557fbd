from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

from msdmt.data.cutoffs import labelled_cutoff
from msdmt.data.game import Windows
from msdmt.data.labels import labels_at
from msdmt.data.reading import read_logs
from msdmt.data.splits import Split
from msdmt.evaluation.comparison import Comparison
from msdmt.evaluation.nightly import Night
from msdmt.evaluation.oracle import truth_at
from msdmt.evaluation.results import Outcome
from msdmt.forecast.predictions import Predictions
from msdmt.report.page import Page
from msdmt.report.tables import write_tables
from msdmt.report.tuning import TrialRow, write_tuning


@pytest.fixture(scope="module")
def game(small_game):
    logs = read_logs(small_game)
    cutoff = labelled_cutoff(logs)
    return logs, cutoff, labels_at(logs, cutoff)


def test_a_seed_that_could_not_learn_payment_is_left_out_and_said_to_be(game, tmp_path):
    logs, cutoff, labels = game
    churn = labels.with_columns(churn_probability=np.linspace(0, 1, len(labels)))
    both = churn.with_columns(expected_payment=1.0)
    fits = {
        seed: Predictions(table[:99], table[99:], "all") for seed, table in enumerate([churn, both])
    }
    splits = [Split(seed=0), Split(seed=1)]
    comparison = Comparison.of(logs, cutoff, [], splits, [Outcome("methods", "msdmt_multi", fits)])
    write_tables([comparison], {}, tmp_path)
    row = pl.read_csv(tmp_path / "results.csv").filter(method="msdmt_multi", metric="rmse")
    assert row["runs"].item() == 1 and row["note"].item() in (tmp_path / "report.html").read_text()
    assert Night.of(comparison, datetime.now(UTC)).mean("msdmt_multi", "log_rmse") > 0


def test_tuning_shows_whole_numbers_and_switches_as_they_are(game, tmp_path):
    logs, cutoff, labels = game
    table, curves = labels.with_columns(churn_probability=0.5), {"churn": [(1, 0.7, 0.6)]}
    outcome = Outcome(
        "methods", "defaults", {0: Predictions(table[:99], table[99:], "all", curves)}
    )
    comparison = Comparison.of(logs, cutoff, [], [Split(seed=0)], [outcome])
    settings = {"training.batch_size": 1024, "network.skip": False, "network.dropout": 0.12345}
    trials = [TrialRow(0, "COMPLETE", 0.5, settings, curves)]
    write_tuning(comparison, "row", trials, {}, True, tmp_path)
    best = [block for block in Page.load(tmp_path).blocks if block.kind == "table"][-1]
    assert best.rows == [["0", "0.5000", "1024", "False", "0.123"]]


def test_there_is_no_oracle_for_other_windows_or_without_its_files(game):
    logs, cutoff, labels = game
    assert len(truth_at(logs.game, cutoff, labels)) == len(labels)
    for change in ({"windows": Windows(label=14)}, {"truth": "gone/*.parquet"}):
        assert truth_at(logs.game.model_copy(update=change), cutoff, labels) is None
