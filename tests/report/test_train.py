"""The training report says how the model was tested, and what it could not learn."""

import polars as pl

from msdmt.forecast.metrics import measure
from msdmt.forecast.training import backtest
from msdmt.report.train import train_report
from tests.forecast.toy import TINY, quickly, tables, toy


def report(logs):
    tested = backtest(logs, **TINY)
    return tested.fits, train_report(logs, quickly(logs), tested.cutoff, tested.plan, tested.fits)


def test_the_report_opens_with_the_backtest_and_its_verdict(tmp_path):
    fits, page = report(toy(tmp_path))
    assert page.blocks[0].text.startswith("Backtest in time")
    auc = f"{measure(fits['msdmt_plus'])['auc']:.3f}"
    assert f"msdmt_plus has test AUC {auc}" in page.blocks[1].text
    churn, payment = (block for block in page.blocks if getattr(block, "main", False))
    assert [row[0] for row in churn.rows] == ["recency", "active_days", "lightgbm", "msdmt_plus"]
    assert churn.rows[-1][churn.columns.index("AUC")] == auc
    assert [row[0] for row in payment.rows] == ["last_spend", "lightgbm", "msdmt_plus"]
    assert "Newcomers" in page.html()


def test_short_logs_no_payers_and_a_leak_are_each_named(tmp_path):
    files = tables(players=400)
    files["pay.parquet"] = files["pay.parquet"].with_columns(price=0.0)
    last_seen = pl.col("ds").max().over("uid").cast(pl.Int32)
    files["daily.parquet"] = files["daily.parquet"].with_columns(last_seen=last_seen)
    _, page = report(toy(tmp_path, files, until=15))
    warnings = " ".join(b.text for b in page.blocks if getattr(b, "tone", "") == "warning")
    assert "too short for a backtest in time" in warnings
    assert "Payment is unavailable" in warnings
    assert "portrait column 'last_seen'" in warnings
