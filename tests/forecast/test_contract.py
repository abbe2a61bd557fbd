"""What every row must do, the paper's and ours."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
import torch
from polars.testing import assert_frame_equal
from scipy import sparse

from msdmt.data.snapshot import Snapshot
from msdmt.data.splits import Split
from msdmt.features.names import ACTIVE_DAYS, LAST_SPEND, NEWCOMER, RECENCY
from msdmt.forecast.experiment import Fold, Predictor, fit_recipe
from msdmt.forecast.method import FitContext
from msdmt.forecast.metrics import measure
from msdmt.forecast.rows import table_rows
from msdmt.model.objective import PaperObjective
from msdmt.model.settings import NetworkSettings, TrainingSettings
from msdmt.model.space import Hyperparameters
from msdmt.model.tasks import CHURN
from msdmt.model.training import predict, train

RELATIONS = ["chat", "friend", "team", "guild"]
ROWS = table_rows(RELATIONS)
RECIPES = {name: row.recipe(["churn", "payment"], best="friend") for name, row in ROWS.items()}
SOURCES = ["portrait", "behavior", *RELATIONS, "history"]
PLAYERS, DAYS = 400, 3
SMALL = NetworkSettings(
    portrait_units=16, filters=16, kernel=4, day_units=16, behavior_units=16, graph_units=16
)
BRIEF = TrainingSettings(epochs=1)
TREES = ("lightgbm", "msdmt_plus")

every_row = pytest.mark.parametrize("name", ROWS)


def used(name):
    """What a row must learn from. The history sums up the portrait."""
    sources = RECIPES[name].sources
    if ROWS[name].history:
        return SOURCES[1:] if name in TREES else ["history"]
    return [s for s in SOURCES if s == sources.relation or getattr(sources, s, None)]


@cache
def period(planted=None, redrawn=()):
    """Noise, but for the `planted` source. Sources in `redrawn` get other noise."""
    churned = np.random.default_rng(0).random(PLAYERS) < 0.4
    rng = {s: np.random.default_rng([i, s in redrawn, 1]) for i, s in enumerate(SOURCES)}

    portrait = rng["portrait"].random((PLAYERS, DAYS, 4), dtype=np.float32)
    portrait[:, -1, 0] += churned * (planted == "portrait")

    lengths = rng["behavior"].integers(0, 14, (PLAYERS, DAYS))
    events = rng["behavior"].integers(0, 6, lengths.sum(), dtype=np.uint16)
    if planted == "behavior":
        events[np.repeat(churned, lengths.sum(axis=1)) & (events < 4)] = 5

    graphs = {}
    for relation in RELATIONS:
        ties = np.triu(rng[relation].random((PLAYERS, PLAYERS)) < 0.04, 1)
        if planted == relation:  # churners have lost most of their ties
            ties &= ~(churned[:, None] | churned) | (rng[relation].random(ties.shape) < 0.15)
        graphs[relation] = sparse.csr_array(ties | ties.T)

    history = {
        n: rng["history"].random(PLAYERS, np.float32) for n in (RECENCY, ACTIVE_DAYS, LAST_SPEND)
    }
    if planted == "history":
        history = {name: column + 20 * ~churned for name, column in history.items()}
    history[NEWCOMER] = np.zeros(PLAYERS, np.float32)

    players = [f"p{i}" for i in range(PLAYERS)]
    snapshot = Snapshot(
        players, list("wxyz"), portrait, list("abcdef"), events, lengths, graphs, history
    )
    return snapshot, pl.DataFrame(
        {"player": players, "churned": churned, "payment": 20.0 * ~churned}
    )


def fitted(name, data, seed=0):
    context = FitContext(RECIPES[name], Hyperparameters(network=SMALL, training=BRIEF), seed)
    return Predictor.fit(Fold.of(data, Split()).training, context)


def fit(name, data, seed=0, training=BRIEF):
    return fit_recipe(Fold.of(data, Split()), RECIPES[name], SMALL, training, seed)


@cache
def reference(name):
    return fitted(name, period())


def at_the_test(predictor):
    return Fold.of(period(), Split()).predict(predictor).test


def test_the_tables_have_ten_methods_and_seven_ablations():
    assert [len(table_rows(RELATIONS, [table])) for table in ("methods", "ablations")] == [10, 7]


@every_row
def test_a_seed_repeats_and_another_differs(name):
    assert_frame_equal(fit(name, period()).test, at_the_test(reference(name)), check_exact=True)
    if name in TREES or not ROWS[name].history:
        assert not fit(name, period(), seed=1).test.equals(at_the_test(reference(name)))


@every_row
def test_saving_and_loading_changes_no_prediction(name):
    files = reference(name).save()
    assert {file.rpartition(".")[2] for file in files} <= {"json", "txt", "safetensors"}
    loaded = Predictor.load(ROWS[name].method, files)
    assert_frame_equal(at_the_test(loaded), at_the_test(reference(name)), check_exact=True)


@every_row
def test_the_order_of_the_players_changes_no_prediction(name):
    snapshot, order = period()[0], np.random.default_rng(0).permutation(PLAYERS)
    own = np.split(snapshot.events, snapshot.day_lengths.sum(axis=1).cumsum()[:-1])
    shuffled = replace(
        snapshot,
        players=[snapshot.players[row] for row in order],
        portrait=snapshot.portrait[order],
        events=np.concatenate([own[row] for row in order]),
        day_lengths=snapshot.day_lengths[order],
        graphs={relation: graph[order][:, order] for relation, graph in snapshot.graphs.items()},
        history={feature: column[order] for feature, column in snapshot.history.items()},
    )
    before, after = (reference(name).predict(each) for each in (snapshot, shuffled))
    assert before
    for column, values in before.items():
        assert after[column] == pytest.approx(values[order], rel=1e-4)


@pytest.mark.parametrize(("name", "source"), [(n, s) for n in ROWS for s in used(n)])
def test_a_signal_in_each_source_is_learned(name, source):
    data = period(planted=source)
    scores = measure(fit(name, data, training=TrainingSettings(epochs=8, learning_rate=0.02)))
    both = name in TREES or not ROWS[name].history
    assert scores
    if both or "auc" in scores:
        assert scores["auc"] > 0.9
    if both or "log_rmse" in scores:
        assert scores["log_rmse"] < 0.8 * data[1]["payment"].log1p().std()


@every_row
def test_an_unused_source_changes_nothing(name):
    unused = tuple(source for source in SOURCES if source not in used(name))
    assert_frame_equal(
        fit(name, period(redrawn=unused)).test, at_the_test(reference(name)), check_exact=True
    )


@every_row
def test_test_players_leave_no_trace_in_what_is_saved(name):
    snapshot, labels = period()
    other = period(redrawn=tuple(SOURCES))[0]
    tested = Split().tested(snapshot.players)
    near = tested[:, None] | tested
    changed = replace(
        snapshot,
        portrait=np.where(tested[:, None, None], 100 * other.portrait, snapshot.portrait),
        event_names=[*snapshot.event_names, "theirs alone"],
        events=np.where(np.repeat(tested, snapshot.day_lengths.sum(axis=1)), 6, snapshot.events),
        history={
            n: np.where(tested, 100 * other.history[n], c) for n, c in snapshot.history.items()
        },
        graphs={
            relation: sparse.csr_array(
                np.where(near, other.graphs[relation].toarray(), g.toarray())
            )
            for relation, g in snapshot.graphs.items()
        },
    )
    flipped = labels.with_columns(
        pl.col("churned") ^ pl.Series(tested), pl.col("payment") + pl.Series(1000.0 * tested)
    )
    assert fitted(name, (changed, flipped)).save() == reference(name).save()


def test_ties_are_counted_alike_in_training_and_at_the_test():
    fold, predictor = Fold.of(period(), Split()), reference("lightgbm")
    trained, tested = (
        predictor.method.inputs(snapshot)["friend ties"]
        for snapshot in (fold.training.snapshots[0], fold.test[0])
    )
    assert tested[~fold.tested].tolist() == trained.tolist()
    assert tested[fold.tested].mean() == pytest.approx(trained.mean(), rel=0.05)


def test_the_network_returned_is_the_one_with_the_best_validation_loss():
    training, objective = Fold.of(period(), Split()).training, PaperObjective([CHURN], 0.7)
    snapshot, validation = training.snapshots[0], training.validation
    labels = training.labels.select("churned").to_numpy().astype(np.float32)
    settings, sources = TrainingSettings(learning_rate=0.02, patience=2), RECIPES["msdmt"].sources
    network, curve = train(snapshot, labels, validation, sources, objective, SMALL, settings)
    best = min(curve, key=lambda epoch: epoch.validation_loss)
    outputs = torch.as_tensor(predict(network, snapshot, validation)).float()
    loss = objective.loss(outputs, torch.as_tensor(labels[validation]))
    assert len(curve) == best.number + 2
    assert loss.item() == pytest.approx(best.validation_loss)


def test_the_literal_gcn_cannot_tell_a_guilds_members_apart():
    snapshot, labels = period(planted="portrait")
    guilds = np.arange(PLAYERS) // 20
    ties = sparse.csr_array((guilds[:, None] == guilds) & ~np.eye(PLAYERS, dtype=bool))
    fold = Fold.of((replace(snapshot, graphs={"friend": ties}), labels), Split())
    distinct = [
        fit_recipe(fold, RECIPES["msdmt"], SMALL.model_copy(update={"skip": skip}), BRIEF)
        .test["churn_probability"]
        .round(5)
        .n_unique()
        for skip in (False, True)
    ]
    assert distinct[0] <= 20 < distinct[1]
