import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from msdmt.data.features import snapshot_at
from msdmt.data.labels import labels_at
from msdmt.eda.analysis import Cohort
from msdmt.eda.social import homophily, neighbourhood, rate_by_ties
from msdmt.eda.statistics import TableOne, table_one
from tests.data.games import PORTRAIT, at, day, read, table


def adjacency(graph):
    return sparse.csr_array(nx.to_scipy_sparse_array(graph, weight=None), dtype=np.float32)


def test_homophily_agrees_with_networkx():
    club = nx.karate_club_graph()
    positive = np.array([club.nodes[n]["club"] == "Officer" for n in club])
    expected = nx.attribute_assortativity_coefficient(club, "club")
    assert homophily(adjacency(club), positive).correlation == pytest.approx(expected)


def test_rates_by_ties_are_flat_unless_the_label_clusters():
    graph = adjacency(nx.planted_partition_graph(2, 500, 0.02, 0.005, seed=0))
    positive = np.arange(1000) < 500
    assert np.all(np.diff(rate_by_ties(graph, positive)) > 0.1)
    shuffled = np.random.default_rng(0).permutation(positive)
    assert rate_by_ties(graph, shuffled) == pytest.approx([0.5] * 4, abs=0.05)


def test_a_drawn_neighbourhood_holds_only_real_ties():
    graph = adjacency(nx.caveman_graph(10, 30))
    players, ties = neighbourhood(graph, 100, 3)
    assert len(set(players)) == 100 and 300 <= ties.nnz <= 600
    assert (ties > graph[players][:, players]).nnz == 0


def test_statistics_traits_and_events_of_a_planted_game(tmp_path):
    leavers, stayers = [f"l{n}" for n in range(5)], [f"s{n}" for n in range(5)]
    rows = [(p, at(13), name) for p in leavers for name in ("fight", "sell", "sell")]
    rows += [(p, at(n), "fight") for p in stayers for n in (1, 13, 15, 21)]
    daily = [(p, day(13), 7, n % 2) for n, p in enumerate(leavers + stayers)]
    files = {"events": table("uid ts name", *rows), "daily": table("uid ds same noise", *daily)}
    logs = read(tmp_path, files, events={"event": "name"}, portrait=PORTRAIT)
    assert table_one(logs, day(14)) == TableOne(10, 2, 2.0, 10, 5, None, {})
    cohort = Cohort(logs, day(14), snapshot_at(logs, day(14)), labels_at(logs, day(14)))
    assert cohort.top_features(8) == ["events (total)", "noise (latest)"]
    assert cohort.top_events(cohort.churned, 5).rows() == [("sell", pytest.approx(2 / 3), 0)]
    assert cohort.auc(cohort.features["active days"], ~cohort.churned) == 0.5
    assert cohort.auc(cohort.features["events (total)"], cohort.churned) == 1
    assert cohort.label_activity["days"].to_list() == [0] * 5 + [1] * 5
