"""What each of our own rows must do."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from msdmt.data.splits import Split
from msdmt.errors import InputError
from msdmt.forecast.metrics import auc, measure
from msdmt.forecast.predictions import PREDICTED
from msdmt.forecast.rows import table_rows
from msdmt.forecast.scoring import score
from tests.data.games import at, day, steady, table
from tests.forecast.toy import fits_of, labelled, quickly, tables, toy

CUTOFF = day(29)
OURS = table_rows([], ["baselines", "predictors"])
BARE = {"portrait": None, "relations": None, "events": {}}


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    return toy(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="module")
def fits(logs):
    return {by: fits_of(logs, OURS, split=by) for by in ("players", "time")}


def test_held_out_players_take_no_part_in_training(tmp_path, fits):
    files = tables()
    ids = [f"p{n}" for n in range(300)]
    held = pl.col("uid").is_in(np.array(ids)[Split().held_out(ids)].tolist())
    for name, column, value in [
        ("events.parquet", "name", pl.lit("cheat")),
        ("events.parquet", "ts", pl.col("ts").dt.replace(day=28, month=3)),
        ("pay.parquet", "price", 999.0),
        ("daily.parquet", "mood", -5.0),
    ]:
        changed = pl.when(held).then(value).otherwise(column).alias(column)
        files[name] = files[name].with_columns(changed)
    for name, fit in fits_of(toy(tmp_path, files), OURS, split="players").items():
        assert_frame_equal(fit.validation, fits["players"][name].validation, check_exact=True)
        assert not fit.test.equals(fits["players"][name].test)


def test_a_backtest_sees_nothing_from_its_cutoff_on(tmp_path, fits):
    def future(rows):
        return rows["ds" if "ds" in rows else "ts"].cast(pl.Date) >= CUTOFF

    files, other = tables(), tables(seed=1)
    for name, rows in files.items():
        files[name] = pl.concat(
            [rows.filter(~future(rows)), other[name].filter(future(other[name]))]
        )
    for name, fit in fits_of(toy(tmp_path, files), OURS, split="time").items():
        before = fits["time"][name].test
        assert fit.test.drop("churned", "payment").equals(before.drop("churned", "payment"))
        assert not fit.test["churned"].equals(before["churned"])


def test_rules_keep_their_order_and_give_probabilities(logs, fits):
    snapshot, labels = labelled(logs, CUTOFF)
    for name, risk in {
        "recency": snapshot.history["days since last play"],
        "active_days": -snapshot.history["active days in the observation window"],
    }.items():
        fit = fits["time"][name]
        assert measure(fit)["auc"] == pytest.approx(auc(labels["churned"].to_numpy(), risk))
        assert fit.test["churn_probability"].is_between(0, 1, closed="none").all()
    paid = labelled(logs, day(22))[1].join(fits["time"]["last_spend"].test, "player")
    assert paid["payment"].to_list() == paid["expected_payment"].to_list()


@pytest.mark.parametrize("name", ["lightgbm", "msdmt_plus"])
def test_the_planted_signals_are_learned_and_the_groups_add_up(fits, name):
    fit, rule = fits["time"][name], measure(fits["time"]["recency"])
    scores = measure(fit)
    assert scores["auc"] > max(0.9, rule["auc"] + 0.05)
    assert scores["gini"] > 0.5
    assert scores["rmse"] < measure(fits["time"]["last_spend"])["rmse"]
    assert scores["revenue_ratio"] == pytest.approx(1, abs=0.3)
    assert (fit.test["churn_probability"] + fit.test["pay_probability"] <= 1).all()


def alike(folder, amounts):
    """100 players who play alike. Ten of them pay, once, in the only label window."""
    players = [f"p{n}" for n in range(100)]
    paid = table("uid ts price", *[(p, at(8), a) for p, a in zip(players, amounts, strict=False)])
    files = {"events.parquet": steady(players, 8), "pay.parquet": paid}
    payments = {"path": "pay*", "player": "uid", "time": "ts", "amount": "price"}
    return toy(folder, files, 9, **BARE, payments=payments | {"since": day(1), "until": day(9)})


def test_alike_players_are_forecast_their_mean(tmp_path):
    logs = alike(tmp_path, [100.0] * 10)
    predicted = score(quickly(logs), logs).table
    assert predicted["expected_payment"].to_numpy() == pytest.approx(np.full(100, 10), rel=0.01)
    assert predicted["pay_probability"].to_numpy() == pytest.approx(np.full(100, 0.1), rel=0.01)
    assert predicted["churn_probability"].is_null().all()


def test_a_whale_leaves_forecasts_finite(tmp_path):
    logs = alike(tmp_path, [0.99, 0.99, 1e9, 4.99])
    scores = score(quickly(logs), logs)
    assert scores.table["expected_payment"].is_between(0, 1e9).all()
    assert np.isfinite(scores.revenue).all()
    assert scores.table["churn_probability"].is_null().all()


def test_one_event_table_is_enough(tmp_path):
    logs = toy(tmp_path, **BARE, payments=None)
    fit = fits_of(logs, ["last_spend"])["last_spend"]
    assert not set(PREDICTED) & set(fit.test.columns)
    scores = score(quickly(logs), logs)
    assert scores.table["churn_probability"].is_between(0, 1).all()
    assert scores.table["expected_payment"].is_null().all()
    assert scores.revenue is None


def test_with_no_payers_payment_is_unavailable_not_zero(tmp_path):
    files = tables()
    files["pay.parquet"] = files["pay.parquet"].with_columns(price=0.0)
    logs = toy(tmp_path, files)
    scores = score(quickly(logs), logs)
    assert scores.table["expected_payment"].is_null().all()
    assert scores.table["churn_probability"].is_finite().all()


@pytest.mark.parametrize(("players", "cause"), [(100, "nothing to learn"), (1, "too few")])
def test_logs_that_teach_nothing_are_refused(tmp_path, players, cause):
    files = {"events.parquet": steady([f"p{n}" for n in range(players)], 14)}
    with pytest.raises(InputError, match=cause):
        quickly(toy(tmp_path, files, 15, **BARE, payments=None))
