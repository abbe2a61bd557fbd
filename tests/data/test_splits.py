import pytest

from msdmt.data.splits import Split

PLAYERS = [f"p{number}" for number in range(20_000)]


def test_a_fifth_is_tested_and_each_seed_draws_its_own():
    first, second = (Split(seed=seed).tested(PLAYERS) for seed in (0, 1))
    assert first.mean() == pytest.approx(0.2, abs=0.01)
    assert (first & second).mean() == pytest.approx(0.04, abs=0.005)
    assert Split().validating(PLAYERS)[~first].mean() == pytest.approx(0.15, abs=0.01)


def test_a_players_part_does_not_depend_on_who_else_plays():
    assert (Split().held_out(PLAYERS[::-7]) == Split().held_out(PLAYERS)[::-7]).all()


def test_a_test_seed_fixes_the_test_players_alone():
    pinned, study = Split(seed=1, test_seed=0), Split(seed=0)
    assert (pinned.tested(PLAYERS) == study.tested(PLAYERS)).all()
    assert (pinned.validating(PLAYERS) != study.validating(PLAYERS)).any()


def test_a_backtest_after_tuning_tests_only_whom_the_study_held_out():
    assert Split(by="time").tested(PLAYERS).all()
    assert (Split(by="time", test_seed=3).tested(PLAYERS) == Split(seed=3).tested(PLAYERS)).all()
