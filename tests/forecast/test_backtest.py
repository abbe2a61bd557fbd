"""No training label window reaches past the test cutoff."""

import polars as pl
import pytest

from msdmt.data.splits import Split
from msdmt.forecast.backtest import Plan, Trial, training_cutoffs
from tests.data.games import at, day, read, steady


def logs_of(folder, days):
    return read(folder, {"events.parquet": steady(days=days)}, until=day(days + 1))


@pytest.mark.parametrize(
    ("cutoff", "most", "wanted"),
    [(14, 3, []), (15, 3, [8]), (17, 3, [10, 9, 8]), (23, 3, [16, 12, 8]), (60, 3, [53, 46, 39])],
)
def test_training_cutoffs(tmp_path, cutoff, most, wanted):
    assert training_cutoffs(logs_of(tmp_path, 70), day(cutoff), most) == [*map(day, wanted)]


def test_long_logs_teach_every_weekday_and_end_by_the_cutoff(tmp_path):
    trial = Trial.of(logs_of(tmp_path, 200), day(150), Split(by="time"))
    assert trial.training[0] == max(trial.training) == day(143)
    assert len({cutoff.weekday() for cutoff in trial.training}) == 7


def test_a_week_long_outage_is_not_learned_as_churn(tmp_path):
    events = steady(days=40).filter(~pl.col("ts").is_between(at(20), at(26)))
    logs = read(tmp_path, {"events.parquet": events}, until=day(41))
    learned = Trial.of(logs, day(34), Split(), most=40).training
    assert {day(16), day(34)} <= set(learned)
    assert not set(map(day, range(17, 24))) & set(learned)


def test_train_tests_in_time_and_refits_on_the_newest_labels(tmp_path):
    plan = Plan.of(logs_of(tmp_path, 35), None, Split())
    assert (plan.backtest.split.by, plan.backtest.cutoff) == ("time", day(29))
    assert (plan.backtest.training[0], plan.training[0]) == (day(22), day(29))


@pytest.mark.parametrize("days", [8, 14])
def test_short_logs_split_by_player(tmp_path, days):
    plan = Plan.of(logs_of(tmp_path, days), None, Split())
    assert plan.backtest.split.by == "players"
    assert plan.backtest.training[0] == plan.training[0] == day(days - 6)
