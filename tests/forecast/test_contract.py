"""What every row of both tables must do."""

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
from msdmt.forecast.experiment import Fold, fit_recipe
from msdmt.forecast.metrics import measure
from msdmt.forecast.rows import table_rows
from msdmt.model.objective import PaperObjective
from msdmt.model.settings import NetworkSettings, TrainingSettings
from msdmt.model.training import predict, train

RELATIONS = ["chat", "friend", "team", "guild"]
ROWS = table_rows("methods", RELATIONS) | table_rows("ablations", RELATIONS)
RECIPES = {name: row.recipe(["churn", "payment"], best="friend") for name, row in ROWS.items()}
SOURCES = ["portrait", "behavior", *RELATIONS]
PLAYERS, DAYS = 400, 3
SMALL = NetworkSettings(
    portrait_units=16, filters=16, kernel=4, day_units=16, behavior_units=16, graph_units=16
)
BRIEF = TrainingSettings(epochs=1)

every_row = pytest.mark.parametrize("name", ROWS)


def used(name):
    sources = RECIPES[name].sources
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

    players = [f"p{i}" for i in range(PLAYERS)]
    snapshot = Snapshot(players, list("wxyz"), portrait, list("abcdef"), events, lengths, graphs)
    return snapshot, pl.DataFrame(
        {"player": players, "churned": churned, "payment": 20.0 * ~churned}
    )


def fit(name, data, seed=0, training=BRIEF):
    return fit_recipe(Fold.of(data, Split()), RECIPES[name], SMALL, training, seed)


@cache
def reference(name):
    return fit(name, period())


def test_the_tables_have_ten_methods_and_seven_ablations():
    assert (len(table_rows("methods", RELATIONS)), len(ROWS)) == (10, 17)


@every_row
def test_a_seed_repeats_and_another_differs(name):
    assert_frame_equal(fit(name, period()).test, reference(name).test, check_exact=True)
    assert not fit(name, period(), seed=1).test.equals(reference(name).test)


@pytest.mark.parametrize(("name", "source"), [(n, s) for n in ROWS for s in used(n)])
def test_a_signal_in_each_source_is_learned(name, source):
    data = period(planted=source)
    scores = measure(fit(name, data, training=TrainingSettings(epochs=8, learning_rate=0.02)))
    assert scores["auc"] > 0.9
    assert scores["log_rmse"] < 0.8 * data[1]["payment"].log1p().std()


@every_row
def test_an_unused_source_changes_nothing(name):
    unused = tuple(source for source in SOURCES if source not in used(name))
    assert_frame_equal(
        fit(name, period(redrawn=unused)).test, reference(name).test, check_exact=True
    )


@every_row
def test_test_players_leave_no_trace_in_the_weights(name):
    snapshot, labels = period()
    other = period(redrawn=tuple(SOURCES))[0]
    tested = Split().tested(snapshot.players)
    near = tested[:, None] | tested
    changed = replace(
        snapshot,
        portrait=np.where(tested[:, None, None], 100 * other.portrait, snapshot.portrait),
        event_names=[*snapshot.event_names, "theirs alone"],
        events=np.where(np.repeat(tested, snapshot.day_lengths.sum(axis=1)), 6, snapshot.events),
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
    for tasks in RECIPES[name].networks:
        before, after = (
            train(
                Fold.of(data, Split()).examples,
                RECIPES[name].sources,
                PaperObjective(tasks, 0.7),
                SMALL,
                BRIEF,
            )[0].state_dict()
            for data in [(snapshot, labels), (changed, flipped)]
        )
        torch.testing.assert_close(before, after, rtol=0, atol=0)


def test_the_network_returned_is_the_one_with_the_best_validation_loss():
    examples, objective = Fold.of(period(), Split()).examples, PaperObjective(("churn",), 0.7)
    settings = TrainingSettings(learning_rate=0.02, patience=2)
    network, curve = train(examples, RECIPES["msdmt"].sources, objective, SMALL, settings)
    best = min(curve, key=lambda epoch: epoch.validation_loss)
    outputs = torch.as_tensor(predict(network, examples.snapshot, examples.validation)).float()
    loss = objective.loss(outputs, torch.as_tensor(examples.targets[examples.validation]))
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
