"""Every metric against scikit-learn, or against a hand-worked case where it has none."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from msdmt.evaluation.bootstrap import resample
from msdmt.evaluation.results import Outcome, results_table
from msdmt.forecast.metrics import (
    METRICS,
    Metric,
    deciles,
    gini,
    measure,
    measure_table,
    top_precision,
)
from msdmt.forecast.predictions import Predictions
from msdmt.model.tasks import CHURN, PAYMENT, TASKS


def table(seed, decimals=12, players=500):
    rng = np.random.default_rng(seed)
    chance = rng.random(players).round(decimals)
    churned = rng.random(players) < chance
    payment = ~churned * (rng.random(players) < 0.3) * rng.lognormal(2, 1, players)
    return pl.DataFrame(
        {
            "player": [f"p{i}" for i in range(players)],
            "churned": churned,
            "payment": payment,
            "churn_probability": chance,
            "expected_payment": 5 * (1 - chance),
        }
    )


@pytest.mark.parametrize("decimals", [1, 12], ids=["ties", "distinct"])
@pytest.mark.parametrize("seed", range(3))
def test_metrics_agree_with_scikit_learn(seed, decimals):
    fit = Predictions(validation=table(seed + 10, decimals), test=table(seed, decimals), sources="")
    _, churned, paid, chance, expected = (column.to_numpy() for column in fit.test)
    known, guessed = fit.validation["churned"], fit.validation["churn_probability"]
    precision, recall, thresholds = sk.precision_recall_curve(known, guessed)
    f1 = (2 * precision * recall / (precision + recall + 1e-300))[:-1]
    threshold = thresholds[np.isclose(f1, f1.max())].max()
    observed, predicted = calibration_curve(churned, chance, n_bins=10, strategy="quantile")
    sizes = deciles(churned, chance)[0]
    wanted = {
        "acc": sk.accuracy_score(churned, chance >= 0.5),
        "auc": sk.roc_auc_score(churned, chance),
        "f1": sk.f1_score(churned, chance >= threshold),
        "rmse": sk.root_mean_squared_error(paid, expected),
        "mae": sk.mean_absolute_error(paid, expected),
        "log_rmse": sk.root_mean_squared_log_error(paid, expected),
        "log_mae": sk.mean_absolute_error(np.log1p(paid), np.log1p(expected)),
        "pr_auc": sk.average_precision_score(churned, chance),
        "brier": sk.brier_score_loss(churned, chance),
        "calibration_error": sk.mean_absolute_error(observed, predicted, sample_weight=sizes),
        "revenue_ratio": expected.sum() / paid.sum(),
    }
    if decimals > 1:
        top = chance >= np.sort(chance)[-50]
        wanted["top_precision"] = sk.precision_score(churned, top)
    scores = measure(fit)
    assert list(scores) == list(METRICS)
    assert {name: scores[name] for name in wanted} == pytest.approx(wanted)


def test_gini_is_the_ratio_of_areas_under_gain_curves():
    _, churned, paid, chance, expected = (column.to_numpy() for column in table(0))

    def area(score):
        gains = np.r_[0, paid[np.argsort(-score)].cumsum() / paid.sum()]
        return sk.auc(np.linspace(0, 1, len(gains)), gains) - 0.5

    assert gini(paid, expected) == pytest.approx(area(expected) / area(paid))
    tied = chance.round(1)
    assert gini(1.0 * churned, tied) == pytest.approx(2 * sk.roc_auc_score(churned, tied) - 1)


def test_ties_at_the_edge_of_the_top_count_in_proportion():
    positive, score = np.isin(np.arange(30), [0, 1, 9]), np.r_[9, 5, 5, 5, 5, np.ones(25)]
    assert top_precision(positive, score) == pytest.approx((1 + 2 / 4) / 3)


def test_undefined_metrics_are_absent():
    scores = measure_table(table(0).with_columns(churned=False, payment=0.0))
    assert not {"auc", "f1", "pr_auc", "top_precision", "gini", "revenue_ratio"} & set(scores)
    assert np.isfinite(list(scores.values())).all()
    assert measure_table(table(0).clear()) == {}
    assert "rmse" not in measure_table(table(0).with_columns(payment=pl.lit(None, float)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("players", [1, 50])
def test_a_cohort_in_which_everyone_churns_is_measured(players):
    everyone = table(0, players=players).with_columns(churned=True)
    scores = measure(Predictions(everyone, everyone, ""))
    assert "auc" not in scores and (scores["f1"], scores["top_precision"]) == (1, 1)
    assert scores["brier"] == pytest.approx(((1 - everyone["churn_probability"]) ** 2).mean())


def test_a_new_metric_is_one_entry(monkeypatch):
    monkeypatch.setitem(METRICS, "worst", Metric("Largest error", PAYMENT, -1, sk.max_error))
    test = table(0)
    results = results_table("g", True, [Outcome("methods", "m", {0: Predictions(test, test, "")})])
    largest = (test["payment"] - test["expected_payment"]).abs().max()
    assert results.filter(metric="worst")["mean"].item() == largest


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_intervals_agree_with_a_plain_bootstrap(task):
    def score(rows):
        columns = (rows[name].to_numpy() for name in (task.label, task.prediction))
        return METRICS[task.headline].function(*columns)

    first = table(0, decimals=2)
    noise = np.random.default_rng(1).random(len(first))
    second = first.with_columns(pl.col("churn_probability", "expected_payment") * noise)
    found = resample({"first": [first], "second": [second]}, task)
    gap = found["first"].minus(found["second"])
    draws = np.random.default_rng(2).integers(len(first), size=(400, len(first)))
    low, high = np.percentile([score(first[i]) - score(second[i]) for i in draws], [2.5, 97.5])
    assert gap.value == pytest.approx(score(first) - score(second))
    assert (gap.low, gap.high) == pytest.approx((low, high), abs=0.12 * (high - low))


def test_repeating_a_seed_does_not_narrow_the_interval():
    once, often = (resample({"a": [table(0)] * n}, CHURN)["a"] for n in (1, 5))
    assert often.draws == pytest.approx(once.draws)
