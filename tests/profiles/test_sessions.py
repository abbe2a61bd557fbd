import random

import pytest

from msdmt.data.reading import shards
from msdmt.errors import InputError
from msdmt.profiles.activities import read_sessions
from msdmt.profiles.catalogue import Catalogue, mine_period
from msdmt.profiles.settings import Activities, PeriodSettings
from msdmt.settings import parse
from tests.profiles.games import day, logs_from, rows_of, spelled, styled_logs, styled_rows


def sessions_of(rows, columns=(), activities=None, **declared):
    logs = logs_from(rows, columns, **declared)
    return read_sessions(logs, Activities(**activities or {}), logs.first_day, logs.until)


def test_a_session_ends_after_more_than_30_idle_minutes():
    rows = [("p", 0, "a"), ("p", 30, "b"), ("p", 61, "c"), ("q", 62, "d")]
    assert spelled(sessions_of(rows)) == {"p": [["a", "b"], ["c"]], "q": [["d"]]}
    assert spelled(sessions_of(rows, activities={"session_gap": 45}))["p"] == [["a", "b", "c"]]


def test_the_gap_runs_from_the_end_of_a_long_event():
    rows = [
        ("p", 0, "a", 100),
        ("p", 5, "b", 6),
        ("p", 120, "c", 121),
        ("q", 0, "a", 1),
        ("q", 90, "b", 91),
    ]
    assert spelled(sessions_of(rows, ["end"], end="end")) == {
        "p": [["a", "b", "c"]],
        "q": [["a"], ["b"]],
    }


def test_a_session_column_wins_over_the_gap_even_when_sessions_overlap():
    rows = [("p", 0, "a", "z"), ("p", 1, "x", "y"), ("p", 500, "b", "z"), ("p", 501, "y", "y")]
    rows += [("q", 0, "m", None), ("q", 1, "n", None), ("q", 99, "o", None), ("q", 100, "a", "z")]
    assert spelled(sessions_of(rows, ["sid"], session="sid")) == {
        "p": [["a", "b"], ["x", "y"]],
        "q": [["m", "n"], ["o"], ["a"]],
    }


def test_switching_character_starts_a_session_but_a_blank_one_does_not():
    heroes = [None, "ann", None, "ann", "bo", "ann"]
    rows = [("p", i, "abcdef"[i], hero) for i, hero in enumerate(heroes)]
    found = sessions_of(rows, ["hero"], character="hero")
    assert spelled(found) == {"p": [["a", "b", "c", "d"], ["e"], ["f"]]}


def test_the_map_and_modifiers_name_steps():
    rows = [("p", 0, "m1", "solo", 2), ("p", 25, "ping", None, None), ("p", 50, "m2", "solo", 2)]
    rows += [("p", 51, "shop", None, None), ("q", 0, "ping", None, None)]
    mapped = {"map": {"mission": ["m1", "m2", "m3"]}, "ignore": ["ping"]}

    def steps(**more):
        return sessions_of(rows, ["step", "tier"], mapped | more, modifiers=["step", "tier"])

    full = "mission (solo, tier=2)"
    assert spelled(steps()) == {"p": [[full, full, "shop"]]}
    assert steps().notes == [
        "Named under `activities`, but not in this period: m3.",
        "The activity map left out or collapsed 2 of 5 events.",
    ]
    assert spelled(steps(others="drop", modifiers=["step"])) == {"p": [["mission (solo)"] * 2]}
    assert spelled(steps(collapse_repeats=True, modifiers=[])) == {"p": [["mission", "shop"]]}
    assert steps().activities(["tier"]).names == ["mission (tier=2)", "shop"]
    with pytest.raises(InputError, match=r"Unknown modifier 'mode'.*step, tier"):
        steps(modifiers=["mode"])


def test_a_name_is_never_mistaken_for_two_steps():
    patterns = mine_period(
        logs_from(rows_of({"p": [["Menu > Shop", "a >"]]})), PeriodSettings()
    ).patterns
    assert [text.split(" > ") for text in patterns["pattern"]] == [["Menu \u203a Shop", "a \u203a"]]


def test_cutting_sessions_equals_reading_the_shorter_period():
    rows = [("p", 1439, "a"), ("p", 1441, "b"), ("q", 5, "c"), ("r", 1500, "a"), ("r", 2900, "c")]
    logs = logs_from(rows)
    whole = read_sessions(logs, Activities(), day(0), day(3))
    assert spelled(whole)["p"] == [["a", "b"]]
    for days in [(day(0), day(1)), (day(1), day(2)), (day(1), day(3))]:
        assert spelled(whole.between(*days)) == spelled(read_sessions(logs, Activities(), *days))
    assert spelled(whole.between(day(1), day(3)).between(day(2), day(3))) == {"r": [["c"]]}


def test_entropy_is_of_binned_rates_per_session():
    players = {"a": ["xy", "xy"], "b": ["xyxy", "xyxy"], "c": ["z", "z"], "d": ["z", "z"]}
    patterns = mine_period(logs_from(rows_of(players)), PeriodSettings()).patterns
    assert patterns.row(0) == ("x > y", 2, 4, 1.5)  # rates 1, 2, 0 and 0


def test_row_order_shards_and_saving_change_nothing(monkeypatch, tmp_path):
    plain = mine_period(styled_logs(), PeriodSettings())
    monkeypatch.setattr(shards, "SHARD_EVENTS", 9_000)
    logs = logs_from(random.Random(0).sample(styled_rows(), len(styled_rows())))
    assert len(logs.shards) > 2
    mine_period(logs, PeriodSettings()).save(tmp_path)
    loaded = Catalogue.load(tmp_path)
    assert loaded.patterns.equals(plain.patterns)
    assert list(spelled(loaded.sessions).items()) == list(spelled(plain.sessions).items())


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"from": "2030-01-01"}, "outside the logs, which run from 2024-01-01 to 2024-01-20"),
        ({"from": "2024-01-05", "to": "2024-01-04"}, "is before `from`"),
        ({"activities": {"others": "drop"}}, "No activity is left"),
        ({"activities": {"map": {"a": ["x"], "b": ["x"]}}}, "under both 'a' and 'b'"),
        ({"mining": {"min_length": 3, "max_length": 2}}, "below min_length"),
    ],
)
def test_mistakes_are_explained(values, message):
    with pytest.raises(InputError, match=message):
        mine_period(styled_logs(), parse(PeriodSettings, values, "settings"))
