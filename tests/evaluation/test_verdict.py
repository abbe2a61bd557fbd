"""The verdict finds what the numbers support, and no more."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from msdmt.data.splits import Split
from msdmt.evaluation.verdict import judge
from msdmt.forecast.metrics import measure
from msdmt.forecast.predictions import Predictions
from msdmt.model.tasks import CHURN, PAYMENT
from tests.evaluation.fits import fits, predictions


def signs(choice):
    return {name: difference.sign for name, difference in choice.rivals.items()}


def effects(found):
    return {name: [d.sign for d in source.differences] for name, source in found.sources.items()}


def test_the_winner_is_compared_with_the_best_of_each_kind():
    made = fits(recency=4, active_days=3, lightgbm=2, msdmt_multi=0)
    found = judge(made)
    assert [choice.task for choice in found.choices] == [CHURN, PAYMENT]
    for choice in found.choices:
        assert choice.method == "msdmt_multi"
        assert signs(choice) == {"lightgbm": 1, "active_days": 1}
    auc = {name: np.mean([measure(fit)["auc"] for fit in own]) for name, own in made.items()}
    assert found.choices[0].scores == pytest.approx(auc)
    value, low, high = found.choices[0].rivals["lightgbm"].interval
    assert low < value == pytest.approx(auc["msdmt_multi"] - auc["lightgbm"]) and value < high
    assert found.leaders == {"msdmt_multi", "lightgbm"}


@pytest.mark.parametrize(("tested", "sign"), [((0.2, 0.2), 0), ((3, 0), -1)], ids=["tie", "worse"])
def test_test_players_judge_the_choice_but_do_not_make_it(tested, sign):
    churn = judge(fits(lightgbm=(0, tested[0]), msdmt_multi=(1, tested[1]))).choices[0]
    assert (churn.method, signs(churn)) == ("lightgbm", {"msdmt_multi": sign})


def test_a_given_method_is_judged_even_if_it_is_not_the_best():
    churn = judge(fits(lightgbm=0, msdmt_plus=3), given="msdmt_plus").choices[0]
    assert (churn.method, signs(churn)) == ("msdmt_plus", {"lightgbm": -1})


def test_sources_are_judged_by_the_pairs_present():
    found = judge(fits(msdmt=0.2, portrait_behavior=0.2, behavior_social=3))
    assert effects(found) == {"the portrait": [1, 1], "the graph": [0, 0]}
    assert found.sources["the graph"].without_it == "portrait_behavior"


def test_a_game_with_no_graph_gets_no_verdict_on_it():
    same = fits(msdmt=1)["msdmt"]
    assert judge({"msdmt": same, "portrait_behavior": same}).sources == {}


def test_a_method_that_lacks_a_seed_is_left_out():
    made = fits(lightgbm=2, msdmt_multi=0)
    found = judge(made | {"msdmt_multi": made["msdmt_multi"][:1]})
    assert (found.choices[0].method, found.left_out) == ("lightgbm", ["msdmt_multi"])


def test_no_churners_and_no_payers_leave_no_choice():
    table = predictions(0, 0, 0).with_columns(churned=False, payment=0.0)
    assert judge({"lightgbm": [Predictions(table, table, "")]}).choices == []


def test_validation_players_with_no_churners_choose_no_method():
    fit = fits(lightgbm=0)["lightgbm"][0]
    fit = replace(fit, validation=fit.validation.with_columns(churned=False))
    assert [choice.method for choice in judge({"lightgbm": [fit]}).choices] == [None, "lightgbm"]


def test_players_whom_any_seed_tests_have_no_say_in_the_choice():
    players = [f"p{number}" for number in range(4000)]
    churned, splits = np.arange(4000) % 2 == 0, [Split(seed=seed) for seed in range(5)]
    ever_tested = np.any([split.tested(players) for split in splits], axis=0)

    def fit(right):
        chance = np.where(right, churned, 0.5)
        table = pl.DataFrame({"player": players, "churned": churned, "churn_probability": chance})
        table = table.with_columns(payment=0.0)
        parts = [(s.validating(players) & ~s.tested(players), s.tested(players)) for s in splits]
        return [Predictions(table.filter(own), table.filter(tested), "") for own, tested in parts]

    methods = {"peeks": fit(ever_tested), "honest": fit(~ever_tested)}
    assert judge(methods).choices[0].method == "honest"
