"""`train`, then `score` on two days, as a studio would run them."""

import polars as pl

import msdmt as library
from msdmt.settings import read_yaml, write_yaml
from tests.data.games import day, write_game
from tests.forecast.toy import SOURCES, tables
from tests.sites import BRIEF


def test_train_then_score_day_after_day(msdmt, tmp_path):
    game = write_game(tmp_path, tables(), **SOURCES, until=day(36))
    model, out = tmp_path / "train", tmp_path / "scores"
    done = msdmt("train", game, "--until", day(29), "--most-cutoffs", 2, "--out", model, *BRIEF)
    assert "msdmt_plus has test AUC" in done.stdout
    assert (model / "report.html").exists()

    score = ["score", game, "--model", model, "--out", out]
    refused = msdmt(*score, "--cutoff", day(28), ok=False)
    assert "already seen the answers" in refused.stderr
    assert "Traceback" not in refused.stderr

    msdmt(*score, "--cutoff", day(29))
    first = pl.read_parquet(out / "scores.parquet")
    assert "Expected revenue" in msdmt(*score).stdout
    assert pl.read_csv(out / "scores.csv")["cutoff"][0] == str(day(36))
    assert pl.read_parquet(out / "history" / f"{day(29)}.parquet").equals(first)
    assert "Earlier scores, against what happened" in (out / "report.html").read_text()

    latest = {path: path.read_bytes() for path in out.glob("[!.]*.*")}
    assert f"history/{day(30)}.parquet alone" in msdmt(*score, "--cutoff", day(30)).stdout
    assert len(latest) == 4 and all(path.read_bytes() == was for path, was in latest.items())
    assert pl.read_parquet(out / "history" / f"{day(30)}.parquet")["cutoff"][0] == day(30)
    assert {path.stat().st_mode & 0o777 for path in [*latest, *out.glob("history/*")]} == {0o600}

    write_yaml(read_yaml(game) | {"name": "sequel"}, game)
    assert "holds the model of" in msdmt("train", game, "--out", model, ok=False).stderr
    assert "holds the scores of" in msdmt(*score, ok=False).stderr
    assert "holds the model of" in msdmt("demo", "--out", tmp_path, ok=False).stderr


def test_a_row_of_the_paper_is_trained_and_scored_as_in_a_notebook(msdmt, tmp_path):
    game = write_game(tmp_path, tables(), **SOURCES, until=day(36))
    train = ["train", game, "--until", day(29), "--out", tmp_path / "train", *BRIEF]
    assert "cannot score new players" in msdmt(*train, "--row", "social", ok=False).stderr
    done = msdmt(*train, "--row", "msdmt_multi", "--network.day-units", 8)
    assert "no effect on msdmt_multi: network.day_units" in done.stderr
    msdmt("score", game, "--model", tmp_path / "train", "--out", tmp_path / "scores")

    early, options = (
        library.read_logs(game, "2021-03-29"),
        {"row": "msdmt_multi", "training": {"epochs": 2}},
    )
    scores = library.score(library.train(early, **options), library.read_logs(game))
    assert scores.table.equals(pl.read_parquet(tmp_path / "scores" / "scores.parquet"))
    auc = library.backtest(early, **options).table.filter(method="msdmt_multi")["auc"].item()
    assert f"msdmt_multi has test AUC {auc:.3f}" in done.stdout
