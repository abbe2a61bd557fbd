"""The files of `score`, day after day in one folder."""

import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from msdmt.data.labels import labels_at
from msdmt.forecast.scoring import monitoring, score
from msdmt.profiles.pipeline import profile
from msdmt.report.page import Page
from msdmt.report.score import write_scores
from tests.data.games import at, day, table
from tests.forecast.toy import quickly, tables, toy

WHALE = "=1+1<script>"


@pytest.fixture(scope="module")
def files():
    files = tables()
    paid = table("uid ts price", (WHALE, at(25), 500.0), ("gone", at(20), 900.0))
    return files | {"pay.parquet": pl.concat([files["pay.parquet"], paid])}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return quickly(toy(tmp_path_factory.mktemp("toy"), until=22))


def scored(model, logs, out, cutoff=None):
    scores = score(model, logs, cutoff)
    write_scores(logs, scores, monitoring.kept(out), out)
    page = Page.load(out)
    return scores, page, {b.title: b.rows for b in page.blocks if b.kind == "table"}


def test_revenue_adds_up_and_payers_are_listed(tmp_path, files, model):
    scores, page, shown = scored(model, toy(tmp_path, files, until=27), tmp_path)
    written = pl.read_csv(tmp_path / "scores.csv")
    assert scores.revenue.low < scores.revenue.value < scores.revenue.high
    assert f"is {written['expected_payment'].sum():,.0f}, with a 90%" in page.blocks[0].text
    assert shown["Payers most at risk"][0][0] == WHALE
    assert shown["Payers who have already lapsed"][0] == ["gone", "900", str(day(20))]
    assert pl.read_csv(tmp_path / "lapsed.csv")["player_id"][0] == "gone"
    assert pl.read_parquet(tmp_path / "scores.parquet").equals(scores.table)
    assert f"'{WHALE}" in written["player_id"]
    assert "<script>" not in page.html()


def test_earlier_scores_are_kept_and_judged_once_their_labels_are_in(tmp_path, model):
    title, logs = "Earlier scores, against what happened", toy(tmp_path)
    first, _, _ = scored(model, toy(tmp_path, until=22), tmp_path)
    assert title not in scored(model, toy(tmp_path, until=28), tmp_path)[2]
    scored(model, toy(tmp_path, until=23, name="another"), tmp_path)
    (tmp_path / "history" / f"{day(24)}.parquet").write_text("torn")
    _, page, shown = scored(model, logs, tmp_path)

    assert [row[0] for row in shown[title]] == [str(day(28)), str(day(22))]
    churned = labels_at(logs, day(22))["churned"]
    auc = roc_auc_score(churned, first.table["churn_probability"])
    assert shown[title][1][3:5] == [str(churned.sum()), f"{auc:.3f}"]
    assert pl.read_parquet(tmp_path / "history" / f"{day(22)}.parquet").equals(first.table)
    assert page.html().count("is not judged") == 2


def test_scores_can_carry_each_player_s_profile(tmp_path, model):
    logs = toy(tmp_path)
    findings = profile(logs)
    findings.saved.save(tmp_path / "profiles")
    scores = score(model, logs, profiles=tmp_path / "profiles")
    both = scores.table.join(findings.players, "player_id")
    assert len(both) == len(scores.table)
    assert both["profile"].to_list() == both["profile_right"].to_list()
    write_scores(logs, scores, [], tmp_path)
    assert f"Profile: {both['profile'][0]}" in Page.load(tmp_path).html()
