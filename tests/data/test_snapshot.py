"""The three sources: their values, their caps, and what may never change them."""

import gc

import numpy as np
import polars as pl
import pytest

from msdmt.data import graphs
from msdmt.data.caveats import warnings_at
from msdmt.data.features import join_parts, snapshot_at, snapshot_part
from msdmt.data.labels import cohort, labels_at
from msdmt.data.logs import Logs
from msdmt.data.reading import read_logs, runs, shards, tables
from msdmt.eda.statistics import table_one
from msdmt.errors import InputError
from tests.data.games import (
    FRIENDS,
    FULL,
    GUILDS,
    PAYMENTS,
    PORTRAIT,
    assert_same,
    at,
    day,
    events_of,
    noted,
    random_tables,
    read,
    steady,
    table,
    write_game,
)

CUTOFF = day(14)


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    return write_game(tmp_path_factory.mktemp("game"), random_tables(0), **FULL)


@pytest.fixture(scope="module")
def logs(game):
    return read_logs(game)


def feature(snapshot, name, player=0):
    return snapshot.portrait[player, :, snapshot.features.index(name)].tolist()


def sequence(snapshot):
    return [snapshot.event_names[code] for code in snapshot.events]


def test_the_derived_portrait_and_sequences(tmp_path):
    rows = [(12, 9, "z"), (12, 9, "b"), (12, 9.5, "z"), (12, 15, "a"), (12, 15.25, "a")]
    rows += [(6, 23, "old"), (7, 0, "b"), (14, 0, "new")]
    events = table("uid ts name", *[("p", at(n, hour), name) for n, hour, name in rows])
    snapshot = snapshot_at(read(tmp_path, {"events": events}, events={"event": "name"}), CUTOFF)
    assert dict(zip(snapshot.features, snapshot.portrait[0, 5].tolist(), strict=True)) == {
        "events": 5,
        "event_types": 3,
        "sessions": 2,
        "minutes": 45,
        "longest_minutes": 30,
        "active_hours": 2,
        "first_hour": 9,
        "last_hour": 15.25,
    }
    assert snapshot.day_lengths.tolist() == [[1, 0, 0, 0, 0, 5, 0]]
    assert sequence(snapshot) == list("bbzzaa")
    assert not snapshot.portrait[0, 6].any()


def test_declared_sessions_and_ends_that_pass_the_cutoff(tmp_path):
    rows = [(1, 4, "s1"), (2, 3, "s2"), (3.5, 3.5, "s1"), (23, 30, "s3")]
    events = table("uid ts end sid", *[("p", at(13, a), at(13, b), sid) for a, b, sid in rows])
    logs = read(tmp_path, {"events": events}, events={"end": "end", "session": "sid"}, until=CUTOFF)
    snapshot = snapshot_at(logs, CUTOFF)
    assert (feature(snapshot, "minutes")[-1], feature(snapshot, "sessions")[-1]) == (240, 3)


@pytest.mark.parametrize("spell", [str, lambda d: f"{d} 00:00:00", lambda d: f"{d}T00:00:00Z"])
@pytest.mark.parametrize("start", ["08:00", "18:00"])  # the second is midnight in UTC
def test_a_portrait_row_dated_the_cutoff_is_not_visible(tmp_path, spell, start):
    daily = table("uid ds level", *[("a", spell(day(n)), n) for n in (12, 13, 14)])
    files = {"events": steady(), "daily": daily}
    logs = read(tmp_path, files, portrait=PORTRAIT, day_start=start, timezone="America/Chicago")
    np.testing.assert_equal(feature(snapshot_at(logs, CUTOFF), "level"), [np.nan] * 5 + [12, 13])
    assert noted(warnings_at(logs, CUTOFF), "portrait table has no row", "2021-03-07")


def test_portrait_columns_that_are_not_numbers(tmp_path):
    daily = (
        "uid;ds;os;country;vip;joined;won;gold;events\n"
        "a;2021-03-13;iOS;JP;TRUE;2021-03-03;12,5%;1.234,5;7\n"
        "a;2021-03-13;iOS;JP;TRUE;2021-03-03;12,5%;1.234,5;7\n"
        "b;2021-03-13;pc;JP;false;;;n/a;8\n"
        "c;2021-03-13;tv;US;false;;;inf;9\n"
    )
    portrait = PORTRAIT | {"categories": {"os": ["ios", "pc"]}}
    logs = read(tmp_path, {"events": steady(), "daily": daily}, portrait=portrait)
    snapshot = snapshot_at(logs, CUTOFF)
    found = dict(zip(snapshot.features[8:], snapshot.portrait[:, -1, 8:].T.tolist(), strict=True))
    japan, same, other = found.pop("country")
    assert japan == same != other
    np.testing.assert_equal(
        found,
        {
            "os=ios": [1, 0, 0],
            "os=pc": [0, 1, 0],
            "vip": [1, 0, 0],
            "joined": [10, np.nan, np.nan],
            "won": [0.125, np.nan, np.nan],
            "gold": [1234.5, np.nan, np.nan],
            "portrait.events": [7, 8, 9],
        },
    )
    assert noted(logs.notes, "'country' is text") and noted(logs.notes, "1 of 4 rows repeat")


@pytest.mark.parametrize(
    ("row", "message"),
    [("a,2021-03-13,9", "'a' has rows that differ on 2021-03-13"), ("c,2021-03-13,x", "'x' among")],
)
def test_unclear_portrait_rows_are_refused(tmp_path, row, message):
    daily = f"uid,ds,level\na,2021-03-13,1\nb,2021-03-13,2\n{row}\n"
    with pytest.raises(InputError, match=message):
        read(tmp_path, {"events": steady(), "daily": daily}, portrait=PORTRAIT)


def test_fixed_tables_hold_on_every_day(tmp_path):
    files = {"events": steady(), "daily": "uid,age,x\na,30,1\n", "friends": "a,b\na,c\n"}
    portrait = PORTRAIT | {"day": None, "fixed": True, "columns": "age"}
    relations = {"kin": FRIENDS | {"time": None, "fixed": True}}
    snapshot = snapshot_at(read(tmp_path, files, portrait=portrait, relations=relations), CUTOFF)
    assert (snapshot.features[8:], feature(snapshot, "age")) == (["age"], [30] * 7)
    assert snapshot.graphs["kin"].toarray().tolist() == [[0, 0, 1], [0, 0, 0], [1, 0, 0]]


def test_edges_and_groups(tmp_path):
    edges = [("a", "b", 5), ("a", "b", 6), ("b", "a", 13), ("a", "a", 5), ("a", "gone", 5)]
    edges += [("c", "d", 3), ("b", "c", 14)]
    members = [("a", 1, 4), ("a", 1, 5), ("c", 1, 9), ("d", 2, 9), ("b", 2, 14), ("gone", 2, 9)]
    files = {
        "events": steady("abcd"),
        "friends": table("a b ts", *[(a, b, at(n)) for a, b, n in edges]),
        "guilds": table("uid guild ts", *[(uid, guild, day(n)) for uid, guild, n in members]),
    }
    relations = {"follow": FRIENDS | {"directed": True}, "friend": FRIENDS, "guild": GUILDS}
    relations["none"] = FRIENDS | {"where": {"b": "gone"}}
    logs = read(tmp_path, files, relations=relations, windows={"social": 10})
    found = snapshot_at(logs, CUTOFF).graphs
    assert {name: np.argwhere(graph.toarray()).tolist() for name, graph in found.items()} == {
        "follow": [[0, 1], [1, 0]],
        "friend": [[0, 1], [1, 0]],
        "guild": [[0, 2], [2, 0]],
        "none": [],
    }
    assert all(graph.has_sorted_indices and (graph.data == 1).all() for graph in found.values())
    sizes = table_one(logs, CUTOFF).relations
    assert [(size.edges, size.dangling) for size in sizes.values()] == [
        (2, 1),
        (1, 1),
        (1, 1),
        (0, 1),
    ]
    assert noted(logs.notes, "friend: 1 of 7 rows tie a player to themselves")
    (warning,) = warnings_at(logs, CUTOFF)
    assert "'none' matches nobody in the cohort" in warning


def test_caps_bound_a_bot_a_huge_group_and_a_huge_vocabulary(tmp_path):
    numbers = pl.int_range(500_000, eager=True)
    bot = pl.DataFrame({"uid": "bot", "ts": int(at(13, 0).timestamp()) * 1000 + numbers})
    bot = bot.with_columns(name=(numbers >= 499_999).cast(pl.String))
    crowd = pl.DataFrame({"uid": numbers[:100_000] // 2, "ts": at(12), "name": numbers[:100_000]})
    guilds = crowd.with_columns(guild=pl.when(pl.col("uid") < 3).then(1).otherwise(0))
    files = {"events1": bot, "events2": crowd, "guilds": guilds}
    logs = read(tmp_path, files, events={"event": "name"}, relations={"g": GUILDS}, until=CUTOFF)
    snapshot, warnings = snapshot_at(logs, CUTOFF), warnings_at(logs, CUTOFF)
    assert (snapshot.day_lengths[-1, -1], feature(snapshot, "events", -1)[-1]) == (20_000, 500_000)
    assert (len(snapshot.event_names), snapshot.events.dtype) == (10_000, np.uint16)
    assert sequence(snapshot)[-2:] == ["false", "(other)"]
    assert snapshot.graphs["g"].nnz == 6
    assert noted(warnings, "480,000 events") and noted(warnings, "100,002 event names")
    assert noted(warnings, "over 1,000 members", "49,997")


def test_the_group_limit_falls_when_pairs_are_too_many(tmp_path, monkeypatch):
    monkeypatch.setattr(graphs, "MAX_GROUP_PAIRS", 10)
    guilds = table("uid guild ts", *[(uid, uid < "c", at(5)) for uid in "abcde"])
    logs = read(tmp_path, {"events": steady("abcde"), "guilds": guilds}, relations={"g": GUILDS})
    assert snapshot_at(logs, CUTOFF).graphs["g"].nnz == 2
    assert noted(warnings_at(logs, CUTOFF), "over 2 members")


def test_rewriting_the_future_moves_only_labels(tmp_path, logs):
    files = {}
    for name, rows in random_tables(0).items():
        other = random_tables(1, players=3000, rows=30_000)[name]
        past = pl.col("ds") < CUTOFF if name == "daily" else pl.col("ts") < at(14, 0)
        files[name], files[f"{name}2"] = rows.filter(past), other.filter(~past)
    files["events2"] = files["events2"].with_columns(name=pl.int_range(pl.len()))
    files["daily2"] = files["daily2"].with_columns(new=1, os=pl.lit("tv"))
    files["guilds2"] = files["events2"].with_columns(guild=0)
    rewritten = read(tmp_path, files, **FULL)
    assert_same(snapshot_at(rewritten, CUTOFF), snapshot_at(logs, CUTOFF))
    assert not labels_at(rewritten, CUTOFF).equals(labels_at(logs, CUTOFF))
    assert noted(rewritten.notes, "absent from the earliest files: new")


def test_features_at_scoring_time_equal_those_at_training_time(game, logs):
    early = read_logs(game, until=CUTOFF)
    assert_same(snapshot_at(early, CUTOFF), snapshot_at(logs, CUTOFF))
    for rows in (
        *early.shards,
        early.daily,
        early.payments,
        early.portrait,
        *early.relations.values(),
    ):
        assert rows.lazy().collect()["day"].max() < CUTOFF


def test_rows_files_runs_and_shards_may_come_in_any_order(tmp_path, logs, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_EVENTS", 600)
    monkeypatch.setattr(runs, "RUN_BYTES", 5000)
    monkeypatch.setattr(tables, "BATCH_CELLS", 2000)
    files = {}
    for name, rows in random_tables(0).items():
        rows = rows.sample(fraction=1, shuffle=True, seed=1)
        files |= {f"{name}2": rows[:20], f"{name}1": rows[20:].write_csv()}
    shuffled = read(tmp_path, files, **FULL)
    assert len(shuffled.shards) > 2
    assert events_of(shuffled).equals(events_of(logs))
    assert shuffled.notes == logs.notes
    assert labels_at(shuffled, CUTOFF).equals(labels_at(logs, CUTOFF))
    parts = [snapshot_part(shuffled, CUTOFF, shard) for shard in range(len(shuffled.shards))]
    assert_same(join_parts(shuffled, CUTOFF, parts[::-1]), snapshot_at(logs, CUTOFF))
    assert snapshot_at(shuffled, CUTOFF).players == cohort(logs, CUTOFF)
    assert snapshot_at(shuffled, day(40)).portrait.shape == (0, 7, 12)


def test_saved_logs_need_neither_their_files_nor_their_first_folder(tmp_path, game, logs):
    logs.save(tmp_path / "copy")
    read_logs(game, folder=tmp_path / "spilled").save(tmp_path / "spilled")
    for name in ("copy", "spilled"):
        loaded = Logs.load((tmp_path / name).rename(tmp_path / f"day=1 [{name}]"))
        assert (loaded.game, loaded.notes, loaded.until) == (logs.game, logs.notes, logs.until)
        assert_same(snapshot_at(loaded, CUTOFF), snapshot_at(logs, CUTOFF))


def test_temporary_logs_are_removed_but_their_frames_live_on(game, logs):
    other = read_logs(game)
    daily, folder = other.daily, other.folder
    del other
    gc.collect()
    assert not folder.exists()
    assert daily.collect().equals(logs.daily.collect())


@pytest.mark.parametrize("run_bytes", [1, 1 << 20])
def test_shards_with_no_events_values_or_features(tmp_path, monkeypatch, run_bytes):
    monkeypatch.setattr(shards, "SHARD_EVENTS", 1)
    monkeypatch.setattr(runs, "RUN_BYTES", run_bytes)
    files = {
        "events": steady("ca").with_columns(hero=pl.lit(None, pl.String)),
        "pay": table("uid ts price", ("a", at(13), 1.0), ("b", at(13), 2.0)),
        "daily": table("uid", ("c",), ("a",)),
    }
    portrait = {"path": "daily", "player": "uid", "fixed": True}
    logs = read(tmp_path, files, events={"character": "hero"}, payments=PAYMENTS, portrait=portrait)
    snapshot = snapshot_at(logs, day(14))
    assert (len(logs.shards), snapshot.players) == (3, ["a", "b", "c"])
    assert snapshot.day_lengths.sum(axis=1).tolist() == [7, 0, 7]
    assert snapshot.portrait[:, :, -1].sum(axis=1).tolist() == [1, 2, 0]
