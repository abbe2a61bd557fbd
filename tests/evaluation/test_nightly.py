from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from msdmt.evaluation.nightly import Night, NightlyComparison, load_nights, save_night
from msdmt.evaluation.results import Outcome
from msdmt.forecast.predictions import Predictions


def night(rng, skill=2.0, number=0, players=500):
    """Seven methods that see one hidden risk through their own noise."""
    risk = rng.normal(size=players)
    labels = pl.DataFrame(
        {
            "player": np.arange(players).astype(str),
            "churned": rng.random(players) < expit(2 * risk - 1),
            "payment": rng.lognormal(2, 1, players) * (rng.random(players) < expit(-risk)),
        }
    )
    outcomes = []
    for method in "abcdefg":
        seen = expit(skill * risk + rng.normal(size=players))
        table = labels.with_columns(churn_probability=seen, expected_payment=6 * (1 - seen))
        outcomes.append(Outcome("ablations", method, {0: Predictions(table, table, "")}))
    cohort = {"players": players, "churners": labels["churned"].sum()}
    game = SimpleNamespace(outcomes=outcomes, cohort=cohort, cutoff=date(2024, 1, 1))
    return Night.of(game, datetime(2024, 1, 1, tzinfo=UTC) + timedelta(number))


def flagged(tonight, earlier):
    return [(c.method, c.metric) for c in NightlyComparison(tonight, earlier).alerts]


@pytest.mark.parametrize("drift", [0, 0.25])
@pytest.mark.parametrize("seed", range(3))
def test_twenty_ordinary_nights_raise_at_most_one_alert(seed, drift):
    rng = np.random.default_rng(seed)
    nights = [night(rng, rng.normal(2, drift)) for _ in range(20)]
    assert sum(bool(flagged(nights[n], nights[:n])) for n in range(20)) <= 1


@pytest.mark.parametrize(("history", "skill"), [(1, 0), (3, 0.3), (20, 0.6)])
def test_a_real_loss_of_skill_is_flagged(history, skill):
    rng = np.random.default_rng(0)
    earlier = [night(rng, players=2000) for _ in range(history)]
    assert ("a", "auc") in flagged(night(rng, skill, players=2000), earlier)


def test_a_score_that_can_no_longer_be_measured_is_flagged():
    last = night(np.random.default_rng(0))
    assert flagged(last.model_copy(update={"scores": last.scores[1:]}), [last]) == [("a", "auc")]


def test_the_same_scores_again_are_a_repeat_and_raise_no_alert():
    rng = np.random.default_rng(0)
    earlier, poor = [night(rng) for _ in range(27)], night(rng, skill=0)
    rounded = [s.model_copy(update={"mean": np.nextafter(s.mean, 9)}) for s in poor.scores]
    again = NightlyComparison(poor.model_copy(update={"scores": rounded}), [*earlier, poor])
    assert again.is_repeat and not again.alerts and any(c.flagged for c in again.changes)
    assert not NightlyComparison(poor, earlier).is_repeat


def test_nights_load_in_order_beside_one_of_format_1(tmp_path):
    (tmp_path / "20231231-020000-000000.json").write_text(
        '{"format_version": 1, "finished": "2023-12-31T02:00:00Z", "cutoff": "2023-12-23", '
        '"players": 9, "churners": 2, '
        '"scores": [{"method": "msdmt", "metric": "auc", "mean": 0.9, "noise": 0.01}]}'
    )
    nights = [night(np.random.default_rng(n), number=n) for n in range(3)]
    for each in reversed(nights):
        save_night(each, tmp_path)
    first, *rest = load_nights(tmp_path)
    assert first.mean("msdmt", "auc") == 0.9 and rest == nights
