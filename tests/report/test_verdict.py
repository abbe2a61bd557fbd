"""The report shows the verdict's names and figures. tests/evaluation checks the verdict itself."""

from dataclasses import replace

import polars as pl

from msdmt.evaluation.verdict import judge
from msdmt.forecast.predictions import Predictions
from msdmt.report.quality import quality
from msdmt.report.verdict import verdict_blocks
from tests.evaluation.fits import fits, predictions


def verdict(game, made, given=None):
    return verdict_blocks(game, judge(made, given), given)


def test_each_choice_is_shown_with_its_rivals_and_their_intervals():
    made = fits(active_days=3, lightgbm=2, msdmt_multi=0)
    churn = judge(made).choices[0]
    headline, bullets, *_ = verdict("g", made)
    assert churn.method in headline.text and f"{churn.scores[churn.method]:.3f}" in headline.text
    for line, (name, difference) in zip(bullets.lines, churn.rivals.items(), strict=True):
        assert name in line and all(f"{value:+.3f}" in line for value in difference.interval)


def test_sources_that_overlap_are_shown_with_their_scores_alone():
    made = fits(portrait_behavior=0.1, portrait=0.1, behavior=0.1)
    scores = judge(made).choices[0].scores
    *_, sources, bullets, _ = verdict("g", made)
    assert len(bullets.lines) == 2
    assert all(f"{scores[row]:.3f}" in sources.text for row in ("portrait", "behavior"))


def test_no_churners_and_no_payers_give_a_warning():
    table = predictions(0, 0, 0).with_columns(churned=False, payment=0.0)
    made = {"lightgbm": [Predictions(table, table, "")]}
    assert [block.tone for block in verdict("g", made)] == ["warning"]
    assert "nan" not in str(quality("g", made)[-1].rows)


def test_a_given_method_keeps_its_score_when_methods_cannot_be_ranked():
    fit = fits(lightgbm=0)["lightgbm"][0]
    made = {"lightgbm": [replace(fit, validation=fit.validation.with_columns(churned=False))]}
    churn, score = verdict("g", made, "lightgbm")[0], judge(made).choices[0].scores["lightgbm"]
    assert churn.tone == "warning" and f"{score:.3f}" in churn.text


def test_quality_shows_every_method_by_segment():
    made = fits(lightgbm=0, msdmt_multi=2)
    number = pl.int_range(pl.len())
    made["lightgbm"] = [
        replace(fit, test=fit.test.with_columns(newcomer=number < 300, past_payer=number < 100))
        for fit in made["lightgbm"]
    ]
    calibration, revenue, table = quality("g", made)
    assert (calibration.kind, revenue.kind) == ("chart", "chart")
    sizes = {(row[0], row[1]): row[2] for row in table.rows}
    assert sizes["Newcomers", "msdmt_multi"] == "300"
    assert sizes["Never paid", "lightgbm"] == "1,400"
    alone = quality("g", made, only={"msdmt_multi"})[-1]
    assert alone.rows == [row for row in table.rows if row[1] == "msdmt_multi"]
