from collections import Counter

import numpy as np
import pytest

from msdmt.data.snapshot import Snapshot
from msdmt.errors import InputError
from msdmt.features.day_patterns import count_day_patterns, mine_day_patterns
from msdmt.patterns import mining, sequences
from msdmt.patterns.counting import count_patterns
from msdmt.patterns.mining import mine, threshold
from msdmt.patterns.settings import Mining
from tests.patterns.examples import sequences_of


def matches(session, gap):
    """Every (pattern, last position) of a session, by trying every choice of positions."""

    def walk(pattern, at):
        yield pattern, at
        for to in range(at + 1, min(at + gap + 2, len(session))):
            yield from walk((*pattern, session[to]), to)

    return {match for at, step in enumerate(session) for match in walk((step,), at)}


def random_players(rng):
    steps = list("abcde")[: rng.integers(1, 6)]
    return [
        [rng.choice(steps, rng.integers(0, 9)).tolist() for _ in range(rng.integers(0, 5))]
        for _ in range(rng.integers(1, 15))
    ]


@pytest.mark.parametrize("gap", [0, 1, 2, 50])
@pytest.mark.parametrize("seed", range(25))
def test_supports_and_counts_equal_brute_force(seed, gap, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(sequences, "PART_STEPS", int(rng.choice([7, 40, 1000])))
    players = random_players(rng)
    percent, shortest = int(rng.integers(1, 50)), int(rng.integers(1, 4))
    longest = [None, 3, 5][seed % 3]
    sessions = [session for player in players for session in player if session]
    supports = Counter(p for session in sessions for p in {p for p, _ in matches(session, gap)})
    expected = {
        pattern: support
        for pattern, support in supports.items()
        if 100 * support >= percent * len(sessions) and shortest <= len(pattern) <= (longest or 99)
    }
    settings = Mining(min_support=percent / 100, min_length=shortest, max_length=longest, gap=gap)
    assert mine(sequences_of(players), settings) == expected

    patterns = [*expected, ("a", "never seen")]
    counts = [Counter(p for one in player for p, _ in matches(one, gap)) for player in players]
    assert count_patterns(sequences_of(players), patterns, gap).tolist() == [
        [count[pattern] for pattern in patterns] for count in counts
    ]


def test_the_threshold_is_inclusive_and_decimal():
    assert [threshold(0.07, 100), threshold(0.071, 100), threshold(1e-9, 5)] == [7, 8, 1]


def test_a_frequent_run_of_500_is_refused_with_advice_that_works():
    run = sequences_of([[["tap"] * 500]])
    with pytest.raises(InputError, match=r"limit of 400 steps.*'tap'.*max_length"):
        mine(run, Mining())
    assert len(mine(run, Mining(max_length=10))) == 9


def test_one_long_run_among_many_sessions_is_only_counted():
    players = sequences_of([[["tap"] * 500], [["tap", "tap", "quit"]] * 200])
    found = mine(players, Mining())
    assert found == {("tap", "tap"): 201, ("tap", "quit"): 200, ("tap", "tap", "quit"): 200}
    assert count_patterns(players, [("tap", "tap")]).tolist() == [[499], [200]]


def test_explosions_are_refused(monkeypatch):
    noise = sequences_of(np.random.default_rng(0).integers(0, 30, (300, 1, 100)).astype(str))
    with pytest.raises(InputError, match=r"More than 50,000 patterns.*Raise mining.min_support"):
        mine(noise, Mining(min_support=1e-4))
    monkeypatch.setattr(mining, "MOST_PLACES", 1000)
    with pytest.raises(InputError, match=r"places.*lower mining.gap"):
        mine(noise, Mining(gap=50))


def snapshot(players):
    days = sequences_of(players)
    ids, lengths = [str(i) for i in range(len(players))], days.lengths.reshape(len(players), -1)
    return Snapshot(ids, [], np.zeros((*lengths.shape, 0)), days.names, days.steps, lengths, {})


def test_day_patterns_come_from_training_players_and_count_by_name():
    seen = snapshot([["ab", "abc"], ["xy", "xy"], ["", "ab"]])
    patterns = mine_day_patterns(seen, np.array([True, False, True]))
    assert patterns == [("a", "b"), ("a", "b", "c"), ("b", "c")]
    later = snapshot([["0a", "bab"], ["", ""]])
    assert count_day_patterns(later, patterns).tolist() == [[1, 0, 0], [0, 0, 0]]


def test_day_patterns_never_explode():
    noise = snapshot(np.random.default_rng(0).integers(0, 60, (20, 2, 3000)).astype(str))
    assert len(mine_day_patterns(noise, np.ones(20, bool), most=50)) == 50
