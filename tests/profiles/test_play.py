import numpy as np
import pytest

from msdmt.profiles.activities import read_sessions
from msdmt.profiles.analysis.paths import funnel_of, routes_into
from msdmt.profiles.analysis.transitions import loop_rates, shared_moves, transition_graphs
from msdmt.profiles.settings import Activities
from tests.profiles.games import day, logs_from, rows_of

PROFILES = np.array([0, 0, 0, 0, 1])


@pytest.fixture(scope="module")
def sessions():
    players = {"p": ["abca", "ab"], "q": ["axbc"], "r": ["ccx"], "s": ["x"], "t": ["babab"]}
    return read_sessions(logs_from(rows_of(players)), Activities(), day(0), day(2))


def test_an_edge_stays_if_half_the_players_make_the_move(sessions):
    first, second = transition_graphs(sessions.sequences, PROFILES)
    assert first.edges["a", "b"] == {"weight": 2 / 5, "players": 1 / 4}
    assert dict(first.nodes(data="weight")) == {"a": 0.8, "b": 0.6, "c": 0.8, "x": 0.6}
    assert ("a", "a") not in first.edges  # nothing leads from one session into the next
    assert list(shared_moves(first, 0.5).edges) == [("b", "c")]
    assert list(second.edges(data="weight")) == [("a", "b", 2), ("b", "a", 2)]


def test_loops_count_only_laps_that_players_complete(sessions):
    graphs = transition_graphs(sessions.sequences, PROFILES)
    loops = loop_rates(sessions.sequences, PROFILES, graphs)
    assert {"".join(lap): list(rates) for lap, rates in loops.items()} == {
        "bab": [0, 2],
        "abca": [0.2, 0],
    }


def test_routes_into_an_activity(sessions):
    found = routes_into(sessions, PROFILES, "c")
    assert (found.arrivals, found.reached.tolist()) == (3, [0.75, 0])
    assert {route: (n, passes) for n, passes, route in found.routes.rows()} == {
        "a > b": (1, 4),
        "x > b": (1, 1),
        "(session starts)": (1, 6),
    }


def test_an_ideal_path_against_real_play(sessions):
    funnel = funnel_of(sessions, PROFILES, "Ideal", "a > b > c")
    assert funnel.direct.tolist() == [[3, 2, 1], [1, 1, 0]]
    assert funnel.eventual.tolist() == [[3, 3, 2], [1, 1, 0]]
    assert funnel.instead == [
        [],
        [("x", 1 / 6), ("(session ends)", 1 / 6)],
        [("(session ends)", 0.5), ("a", 0.25)],
    ]
