"""The verdict says what the numbers support, and no more."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import expit

from msdmt.forecast.predictions import Predictions
from msdmt.report.quality import quality
from msdmt.report.verdict import verdict


def predictions(noise, method, part, players=1500):
    rng = np.random.default_rng(part)
    risk = rng.normal(0, 2, players)
    churned = rng.random(players) < expit(risk)
    chance = expit(risk + np.random.default_rng([method, part, 1]).normal(0, noise, players))
    return pl.DataFrame(
        {
            "player": [f"{part}-{i}" for i in range(players)],
            "churned": churned,
            "payment": 10.0 * ~churned,
            "churn_probability": chance,
            "expected_payment": 10 * (1 - chance),
        }
    )


def fits(**noises):
    """Each method's noise, or its noise on validation and on test players."""
    made = {}
    for number, (name, noise) in enumerate(noises.items()):
        validation, test = np.broadcast_to(noise, 2)
        made[name] = [
            Predictions(
                predictions(validation, number, seed), predictions(test, number, 9 + seed), name
            )
            for seed in range(2)
        ]
    return made


def said(blocks):
    return " ".join(getattr(b, "text", None) or " ".join(b.lines) for b in blocks)


def test_a_clear_winner_is_named_against_the_best_of_each_kind():
    text = said(verdict("g", fits(recency=4, active_days=3, lightgbm=2, msdmt_multi=0)))
    assert "g, churn: use msdmt_multi" in text
    assert "g, payment: use msdmt_multi" in text
    assert "Clearly better than active_days, the best rule of thumb" in text
    assert "Clearly better than lightgbm" in text
    assert "recency" not in text


def test_a_tie_is_called_a_tie():
    text = said(verdict("g", fits(lightgbm=(0, 0.2), msdmt_multi=(1, 0.2))))
    assert "use lightgbm" in text
    assert "cannot tell it from msdmt_multi" in text
    assert "clearly the best" not in text


def test_test_players_judge_the_choice_but_do_not_make_it():
    text = said(verdict("g", fits(lightgbm=(0, 3), msdmt_multi=(3, 0))))
    assert "use lightgbm" in text
    assert "test players favour msdmt_multi" in text


def test_sources_are_judged_by_the_pairs_present():
    text = said(verdict("g", fits(msdmt=0.2, portrait_behavior=0.2, behavior_social=3)))
    assert "the portrait improves churn and payment forecasts;" in text
    assert "the graph adds nothing measurable." in text
    assert "stand in" not in text
    assert "event sequence" not in text


def test_sources_that_overlap_are_not_called_useless():
    text = said(verdict("g", fits(portrait_behavior=0.1, portrait=0.1, behavior=0.1)))
    assert text.count("adds nothing measurable") == 2
    assert "do not drop them all. AUC from one alone: the portrait 0.8" in text


def test_a_game_with_no_graph_gets_no_verdict_on_it():
    same = fits(msdmt=1)["msdmt"]
    assert "graph" not in said(verdict("g", {"msdmt": same, "portrait_behavior": same}))


def test_a_method_that_lacks_a_seed_is_left_out():
    made = fits(lightgbm=2, msdmt_multi=0)
    text = said(verdict("g", made | {"msdmt_multi": made["msdmt_multi"][:1]}))
    assert "use lightgbm" in text
    assert "lack of some seeds: msdmt_multi" in text


def test_no_churners_and_no_payers_give_a_reason():
    table = predictions(0, 0, 0).with_columns(churned=False, payment=0.0)
    made = {"lightgbm": [Predictions(table, table, "")]}
    assert "no method can be chosen" in said(verdict("g", made))
    assert "nan" not in str(quality("g", made)[-1].rows)


def test_validation_players_with_no_churners_give_a_reason():
    fit = fits(lightgbm=0)["lightgbm"][0]
    made = {"lightgbm": [replace(fit, validation=fit.validation.with_columns(churned=False))]}
    assert "g, churn: the validation players hold too little churn" in said(verdict("g", made))
    assert "g, churn: lightgbm has test AUC 0.8" in said(verdict("g", made, "lightgbm"))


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
