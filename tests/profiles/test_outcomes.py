import numpy as np
import polars as pl
import pytest

from msdmt.errors import InputError
from msdmt.profiles.activities import read_sessions
from msdmt.profiles.analysis.outcomes import outcomes_at
from msdmt.profiles.analysis.precursors import find_precursors
from msdmt.profiles.pipeline import profile
from msdmt.profiles.settings import Activities, ProfileSettings
from tests.patterns.examples import sequences_of
from tests.profiles.games import day, early, logs_from, style_of, styled_logs, styled_rows

CUTOFF = 10 * 1440


def outcomes(rows):
    """Raiders pay 10 each after the cutoff."""
    paid = [(str(n), CUTOFF + 5, 10.0) for n in range(200) if style_of(n) == "raider"]
    logs = logs_from(rows, payments=paid, accept=["gaps"])  # all churners leave on one day
    sessions = read_sessions(logs, Activities(), day(0), day(20))
    return outcomes_at(logs, sessions, early().saved.definition, day(10))


def test_outcomes_by_profile_rest_on_play_before_the_cutoff_alone():
    rows = [row for row in styled_rows() if row[1] < CUTOFF or int(row[0]) % 10 != 9]
    rows.append(("1", CUTOFF - 1, "raid"))  # opens a session that runs across the cutoff
    found = outcomes(rows)
    assert [(f.players, f.churn[0], f.paying[0]) for f in found.by_profile] == [
        (100, 0, 0),
        (60, 0, 1),
        (40, 0.5, 0),
    ]
    assert found.by_profile[2].churn[1:] == pytest.approx((0.352, 0.648), abs=1e-3)
    assert [outcome.spend for outcome in found.by_profile] == [None, (10, 10, 10), None]

    rewritten = outcomes([(p, t, e if t < CUTOFF else ["loot", "raid"][t % 2]) for p, t, e in rows])
    assert rewritten.by_profile == found.by_profile
    assert rewritten.leaving.equals(found.leaving) and rewritten.paying.equals(found.paying)


@pytest.mark.parametrize("planted", [True, False])
def test_precursors_find_a_planted_sign_and_not_mere_activity(planted):
    rng = np.random.default_rng(0)
    held, angry = rng.integers(1, 9, 3000), rng.random(3000) < 0.15
    players = [
        [
            [*rng.choice(list("abcde"), 6), *(["lose", "quit"] if sign else "ab")]
            for _ in range(count)
        ]
        for count, sign in zip(held, angry, strict=True)
    ]
    left = rng.random(3000) < 0.4 / held * np.where(angry & planted, 2.4, 1)
    tested = find_precursors(sequences_of(players), pl.Series(left))
    sure = tested.filter((pl.col("low") > 1) | (pl.col("high") < 1))["pattern"]
    assert len(tested) > 100 and ("lose > quit" in sure) == planted
    assert bool(len(sure)) == planted


def test_the_risk_ratio_is_the_textbook_one_among_alike_players():
    players = sequences_of([["ab"]] * 40 + [["cd"]] * 160)
    left = pl.Series([True] * 20 + [False] * 20 + [True] * 40 + [False] * 120)
    row = find_precursors(players, left).row(by_predicate=pl.col("pattern") == "a > b")
    margin = np.exp(1.959964 * np.sqrt(1 / 20 - 1 / 40 + 1 / 40 - 1 / 160))
    assert row[1:] == pytest.approx((40, 0.5, 2, 2 / margin, 2 * margin))


def test_the_cutoff_stays_within_the_period():
    assert early().outcomes.cutoff == day(10)
    with pytest.raises(InputError, match="outside the period"):
        profile(styled_logs(), ProfileSettings(to=day(9), cutoff=day(12)))
