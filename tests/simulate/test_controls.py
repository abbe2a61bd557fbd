"""A source adds to the other two when its effect is on, and not when it is off.

The probes are linear models on summaries of each source of the snapshot. The same controls with
the networks are `python -m tests.benchmarks.calibration --controls`.
"""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import scale

from msdmt.data.cutoffs import labelled_cutoff
from msdmt.data.features import snapshot_at
from msdmt.data.labels import labels_at
from msdmt.data.reading import read_logs
from msdmt.simulate.generate import simulate
from msdmt.simulate.world import load_world

SOURCES = {"trend": "portrait", "order": "sequences", "contagion": "graph"}


def portrait_probe(snapshot):
    """Each feature on the last day of play, and its change since the first."""
    played, rows = snapshot.day_lengths > 0, np.arange(len(snapshot.players))
    values = np.log1p(snapshot.portrait)
    first, last = values[rows, played.argmax(1)], values[rows, 6 - played[:, ::-1].argmax(1)]
    return np.c_[played, last, last - first]


def sequence_probe(snapshot):
    """Days of play, the events of the last one, and how often an event repeats the one before."""
    lengths, events = snapshot.day_lengths, snapshot.events.astype(int)
    players, names = len(lengths), len(snapshot.event_names)
    player, day = np.divmod(np.arange(lengths.size).repeat(lengths.ravel()), 7)
    latest = day == (6 - (lengths[:, ::-1] > 0).argmax(1))[player]
    cell = (player * names + events)[latest]
    counts = np.bincount(cell, minlength=players * names).reshape(players, names)
    repeats = np.bincount(cell, (events == np.roll(events, 1))[latest], players * names)
    common = np.argsort(-counts.sum(0))[:8]
    rates = (repeats.reshape(players, names)[:, common] + 0.3) / (counts[:, common] + 1)
    stems = np.array([name.split("_")[0] for name in snapshot.event_names])
    shares = counts @ (stems[:, None] == np.unique(stems)) / counts.sum(1, keepdims=True)
    return np.c_[lengths > 0, np.log1p(lengths), rates, np.sqrt(shares)]


def graph_probe(snapshot):
    """How many friends a player has, and on which days they played."""
    graph = snapshot.graphs["friend"].astype(float)
    degree, played = graph.sum(axis=1)[:, None], snapshot.day_lengths > 0
    return np.c_[np.log1p(degree), (graph @ played + played.mean(0)) / (degree + 1)]


@cache
def observe(removed=None):
    effects = {removed: 0} if removed else {}
    world = load_world("act", 6000, 14, effects=effects, day_length=60, rollouts=1)
    world = world.model_copy(update={"relations": {"friend": world.relations["friend"]}})
    with TemporaryDirectory() as folder:
        logs = read_logs(simulate(world, Path(folder)))
    cutoff = labelled_cutoff(logs)
    snapshot = snapshot_at(logs, cutoff)
    probes = {"portrait": portrait_probe, "sequences": sequence_probe, "graph": graph_probe}
    features = {source: scale(probe(snapshot).astype(float)) for source, probe in probes.items()}
    return features, labels_at(logs, cutoff)["churned"].to_numpy()


def held_out_auc(features, churned):
    model = LogisticRegression(C=0.01)
    scores = cross_val_predict(model, np.hstack(features), churned, method="decision_function")
    return roc_auc_score(churned, scores)


def gain(source, features, churned):
    others = [values for name, values in features.items() if name != source]
    return held_out_auc([*others, features[source]], churned) - held_out_auc(others, churned)


@pytest.mark.parametrize("effect", SOURCES)
def test_an_effect_gives_its_source_a_gain(effect):
    assert gain(SOURCES[effect], *observe()) > 0.005


@pytest.mark.parametrize("effect", SOURCES)
def test_without_its_effect_a_source_adds_nothing(effect):
    assert abs(gain(SOURCES[effect], *observe(effect))) < 0.002


def test_shuffled_labels_give_chance():
    features, churned = observe()
    shuffled = np.random.default_rng(0).permutation(churned)
    assert held_out_auc(list(features.values()), churned) > 0.88
    assert held_out_auc(list(features.values()), shuffled) == pytest.approx(0.5, abs=0.03)
