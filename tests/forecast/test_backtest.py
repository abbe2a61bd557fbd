"""No training label window reaches past the test cutoff."""

import warnings

import polars as pl
import pytest

from msdmt.forecast.cutoffs import training_cutoffs
from msdmt.forecast.local import LocalExperiment
from msdmt.forecast.settings import TrainSettings
from tests.data.games import at, day, read, steady


def logs_of(folder, days):
    return read(folder, {"events.parquet": steady(days=days)}, until=day(days + 1))


@pytest.mark.parametrize(
    ("cutoff", "most", "wanted"),
    [(14, 3, []), (15, 3, [8]), (17, 3, [10, 9, 8]), (23, 3, [16, 12, 8]), (60, 3, [53, 46, 39])],
)
def test_the_paper_s_rows_train_on_whole_windows(tmp_path, cutoff, most, wanted):
    found = training_cutoffs(logs_of(tmp_path, 70), day(cutoff - 7), most, history=False)
    assert found == [*map(day, wanted)]


def plans(logs, cutoff=None, **options):
    experiment = LocalExperiment(logs, TrainSettings(**options), cutoff)
    return experiment.plan(experiment.deployed, 0), experiment.final_plan(experiment.deployed, 0)


def test_long_logs_teach_every_weekday_and_end_by_the_cutoff(tmp_path):
    cutoffs = plans(logs_of(tmp_path, 200), day(150))[0].cutoffs
    assert cutoffs[0] == max(cutoffs) == day(143)
    assert len({cutoff.weekday() for cutoff in cutoffs}) == 7


def test_a_week_long_outage_is_not_learned_as_churn(tmp_path):
    events = steady(days=40).filter(~pl.col("ts").is_between(at(20), at(26)))
    logs = read(tmp_path, {"events.parquet": events}, until=day(41))
    for history in (False, True):
        learned = training_cutoffs(logs, day(34), 40, history)
        assert {day(16), day(34)} <= set(learned)
        assert not set(map(day, range(17, 24))) & set(learned)


@pytest.mark.parametrize("row", ["msdmt_plus", "msdmt_multi"])
def test_train_tests_in_time_and_refits_on_the_newest_labels(tmp_path, row):
    tested, final = plans(logs_of(tmp_path, 35), row=row)
    assert (tested.split.by, tested.cutoffs[0], final.cutoffs[0]) == ("time", day(22), day(29))
    assert plans(logs_of(tmp_path, 35), row=row, split="players")[0].split.by == "players"


@pytest.mark.parametrize("days", [8, 14])
def test_short_logs_split_by_player(tmp_path, days):
    tested, final = plans(logs_of(tmp_path, days))
    assert tested.split.by == "players"
    assert tested.cutoffs[0] == final.cutoffs[0] == day(days - 6)


def test_a_setting_that_a_row_does_not_use_is_named_and_refits_nothing(tmp_path):
    logs, changed = (
        logs_of(tmp_path, 35),
        {"network": {"filters": 8, "dropout": 0}, "training_cutoffs": 3},
    )
    experiment = LocalExperiment(logs, TrainSettings(**changed), None)
    with pytest.warns(match=r"no effect on msdmt_plus: network.filters, training_cutoffs\.$"):
        experiment.warn_of_unused_settings(["msdmt_plus"])
    with warnings.catch_warnings(action="error"):
        experiment.warn_of_unused_settings(["msdmt_multi"])
    assert plans(logs, row="lightgbm", **changed) == plans(logs, row="lightgbm")
