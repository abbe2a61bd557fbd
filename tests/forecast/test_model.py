"""A saved model keeps its scores, is never half replaced, and refuses what does not fit it."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from msdmt.data.labels import cohort, labels_at
from msdmt.errors import InputError
from msdmt.forecast.model import Model, store
from msdmt.forecast.predictions import PREDICTED
from msdmt.forecast.rows import table_rows
from msdmt.forecast.scoring import score
from msdmt.forecast.training import train
from tests.data.games import EVENTS, PAYMENTS, at, day
from tests.forecast.toy import quickly, tables, toy

OLD = {"card.json": b"old", "parts.json": b"same", "trees-1.txt": b"gone"}
NEW = {"card.json": b"new", "parts.json": b"same", "trees-0.txt": b""}


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    return toy(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return quickly(toy(tmp_path_factory.mktemp("toy"), until=29))


def test_save_and_load_preserve_every_score(tmp_path, logs, model):
    model.save(tmp_path / "first" / "model")
    shutil.move(tmp_path / "first", tmp_path / "moved [1]")
    scores = score(model, logs)
    for folder in ("moved [1]", "moved [1]/model"):
        again = score(Model.load(tmp_path / folder), logs)
        assert_frame_equal(again.table, scores.table, check_exact=True)
        assert (again.revenue, again.drift) == (scores.revenue, scores.drift)
    kinds = {path.suffix for path in (tmp_path / "moved [1]/model").glob("[!.]*")}
    assert kinds == {".json", ".txt", ".safetensors"}


def test_every_current_player_is_scored_with_reasons(logs, model):
    table = score(model, logs).table
    assert table["player_id"].to_list() == cohort(logs, logs.until)
    assert table.columns[:4] == ["player_id", *PREDICTED]
    assert table["newcomer"].any()
    assert not table["simulated"].any()
    for reasons in table.sort("churn_probability")["churn_reasons"][-5:]:
        assert any("mood" in one and one.endswith("higher") for one in reasons.split("; "))


DEPLOYABLE = [
    name
    for name, row in table_rows(["friend"]).items()
    if row.social != "each" and name != "social"
]


@pytest.mark.parametrize("row", DEPLOYABLE)
def test_any_row_is_saved_and_scores_newcomers_with_a_mean_payment(tmp_path, logs, row):
    model = quickly(toy(tmp_path, until=29), row=row)
    model.save(tmp_path / "model")
    table = score(Model.load(tmp_path / "model"), logs, day(29)).table
    assert_frame_equal(table, score(model, logs, "2021-03-29").table, check_exact=True)
    assert not any(b'"p1"' in file.read_bytes() for file in (tmp_path / "model").iterdir())
    assert table["newcomer"].any() and table["churn_probability"].has_nulls() == (
        row == "last_spend"
    )
    if row not in ("recency", "active_days"):
        paid = labels_at(logs, day(29))["payment"].sum()
        assert table["expected_payment"].sum() == pytest.approx(paid, rel=0.3)


def test_a_saved_network_reads_new_ties_and_finds_its_columns_by_name(tmp_path, logs):
    model, files = quickly(logs, row="portrait_social"), tables()
    before = score(model, logs).table
    daily = files["daily.parquet"].select("uid", "ds", pl.lit(1).alias("new"), "mood")
    assert score(model, toy(tmp_path, files | {"daily.parquet": daily})).table.equals(before)
    newcomer, other = (before.filter(newcomer=new)["player_id"][0] for new in (True, False))
    tie = files["friends.parquet"][:1].with_columns(a=pl.lit(newcomer), b=pl.lit(other), ts=at(35))
    after = score(model, toy(tmp_path, files | {"friends2.parquet": tie})).table
    assert not after.filter(player_id=newcomer).equals(before.filter(player_id=newcomer))


@pytest.mark.parametrize("row", ["social", "gcn_friend"])
def test_a_graph_only_row_says_why_it_cannot_be_saved(logs, row):
    with pytest.raises(InputError, match="cannot score new players"):
        quickly(logs, row=row)


def test_last_spend_is_refused_if_nobody_paid_in_training(tmp_path):
    early = tables()["pay.parquet"].filter(pl.col("ts") < at(15))
    payments = PAYMENTS | {"until": day(36)}
    logs = toy(tmp_path, tables() | {"pay.parquet": early}, payments=payments)
    with pytest.raises(InputError, match="last_spend has nothing to learn"):
        quickly(logs, row="last_spend")


def test_the_library_names_options_that_have_no_effect(logs):
    with pytest.warns(match=r"on recency: training.epochs, test_seed\.$"):
        train(logs, row="recency", most_cutoffs=1, test_seed=1, training={"epochs": 2})


def test_a_model_of_simulated_players_marks_its_scores(tmp_path, logs):
    model = quickly(toy(tmp_path, simulated=True))
    assert score(model, logs).table["simulated"].all()


def test_a_cutoff_that_training_labels_reach_past_is_refused(logs, model):
    assert score(model, logs, day(29)).cutoff == day(29)
    with pytest.raises(InputError, match="already seen the answers"):
        score(model, logs, day(28))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"windows": {"label": 14}}, "`windows.label` was 7 in training, and is 14"),
        ({"timezone": "Asia/Tokyo"}, "`timezone` was UTC"),
        ({"payments": None}, "needs `payments`"),
        ({"relations": None}, "needs `relations.friend`"),
        ({"events": EVENTS}, "`events.event` was set"),
        ({"events": EVENTS | {"event": "uid"}}, "100% of the events have names that it never saw"),
    ],
)
def test_other_games_are_refused(tmp_path, model, changes, cause):
    with pytest.raises(InputError, match=cause):
        score(model, toy(tmp_path, **changes))


def test_a_lost_column_or_a_short_export_is_refused(tmp_path, model):
    files = tables()
    renamed = {"daily.parquet": files["daily.parquet"].rename({"mood": "temper"})}
    with pytest.raises(InputError, match="no column 'mood'"):
        score(model, toy(tmp_path, files | renamed))
    recent = {"events.parquet": files["events.parquet"].filter(pl.col("ts").dt.date() > day(32))}
    with pytest.raises(InputError, match="days of history"):
        score(model, toy(tmp_path, files | recent))


def test_a_long_export_that_is_shorter_than_in_training_is_warned_of(model):
    card = model.card.model_copy(update={"first_day": day(-300)})
    assert "60 days of history" in card.require_history(day(1), day(61))[0]
    assert card.require_history(day(-300), day(61)) == []


def test_new_events_and_columns_are_scored_and_counted(tmp_path, model):
    files = tables()
    events = files["events.parquet"].with_columns(pl.col("name").replace("loot", "raid"))
    daily = files["daily.parquet"].select("uid", "ds", pl.lit(1).alias("new"), "mood")
    scores = score(model, toy(tmp_path, files | {"events.parquet": events, "daily.parquet": daily}))
    assert scores.unknown_events == pytest.approx(1 / 3, abs=0.05)
    assert scores.table["churn_probability"].is_finite().all()


def test_drift_finds_cents_for_dollars_and_nothing_else(tmp_path, logs, model):
    def shifted(logs):
        return [drift.feature for drift in score(model, logs).drift if drift.index >= 0.25]

    assert shifted(logs) == []
    in_cents = toy(tmp_path, payments=PAYMENTS | {"scale": 100})
    assert shifted(in_cents) == ["spend on the last day with a purchase"]


def test_a_reader_finds_one_whole_model_wherever_a_save_is_killed(tmp_path, monkeypatch):
    """A copy of the folder before each change to it is what a kill at that point would leave."""
    folder, copies = tmp_path / "model", []

    def watched(change):
        def copy_first(*arguments, **options):
            copies.append(shutil.copytree(folder, tmp_path / str(len(copies))))
            return change(*arguments, **options)

        return copy_first

    for name in ("replace", "unlink"):
        monkeypatch.setattr(Path, name, watched(getattr(Path, name)))
    store.write_files(folder, OLD)
    first = len(copies)
    store.write_files(folder, NEW)
    monkeypatch.undo()

    found = [store.read_files(copy) for copy in copies[first:]]
    assert (found[0], found[-1]) == (OLD, NEW)
    assert all(files in (OLD, NEW) for files in found)
    for copy in copies:
        store.write_files(copy, NEW)
        assert {path.name for path in copy.iterdir()} == {path.name for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["thesis.txt", "model.json"])
def test_a_folder_that_is_not_a_model_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    for target in (tmp_path, tmp_path / name):
        with pytest.raises(InputError, match="is not a model"):
            store.write_files(target, NEW)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    with pytest.raises(InputError, match="holds no model"):
        Model.load(tmp_path)


def test_a_note_beside_a_model_outlives_it(tmp_path):
    store.write_files(tmp_path, OLD)
    notes = [tmp_path / "notes.txt", tmp_path / "run-0123456789abcdef.txt"]
    for note in notes:
        note.touch()
    store.write_files(tmp_path, NEW)
    assert all(note.exists() for note in notes)


def test_a_damaged_or_newer_model_is_refused(tmp_path):
    store.write_files(tmp_path, NEW)
    next(tmp_path.glob("card-*")).write_bytes(b"ne")
    with pytest.raises(InputError, match="damaged"):
        Model.load(tmp_path)
    index = json.loads((tmp_path / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(index | {"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        Model.load(tmp_path)
