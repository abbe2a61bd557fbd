"""`count`, `left`, `aliases`, and the order that `id` gives."""

import polars as pl
import pytest

from msdmt.data import sequences
from msdmt.data.features import snapshot_at
from msdmt.data.labels import labels_at
from msdmt.errors import InputError
from tests.data.games import (
    FRIENDS,
    GUILDS,
    PAYMENTS,
    assert_same,
    at,
    day,
    events_of,
    noted,
    random_tables,
    read,
    steady,
    table,
)

CUTOFF = day(14)
ALIASES = {"path": "logins", "alias": "device", "player": "uid"}


@pytest.mark.parametrize("cap", [3, 20_000])
def test_a_counted_row_is_as_many_rows(tmp_path, monkeypatch, cap):
    monkeypatch.setattr(sequences, "MAX_DAY_EVENTS", cap)
    rows = random_tables(0)["events"].with_columns(n=pl.int_range(pl.len()) % 4)
    spelled_out = rows.filter(pl.col("n") > 0).select(pl.all().repeat_by("n").explode())
    counted = read(tmp_path, {"events": rows}, events={"event": "name", "count": "n"})
    plain = read(tmp_path, {"events": spelled_out}, events={"event": "name"})
    assert_same(snapshot_at(counted, CUTOFF), snapshot_at(plain, CUTOFF))
    assert noted(counted.notes, "375 of 1,500 rows have a count of 0")


@pytest.mark.parametrize("count", [-1, 1.5, 1e12])
def test_a_count_is_a_whole_number(tmp_path, count):
    with pytest.raises(InputError, match=r"'n' holds .*`events\.count`"):
        read(tmp_path, {"events": steady().with_columns(n=count)}, events={"count": "n"})


@pytest.mark.parametrize(
    ("ids", "order"),
    [([9, 10, 11], "zab"), (["e-9", "e-10", "e-11"], "zab"), (["f3a1", "0b2c", "9d4e"], "abz")],
)
def test_a_sequence_id_orders_events_in_one_second(tmp_path, ids, order):
    rows = pl.DataFrame({"uid": "p", "ts": at(1), "name": list("zab"), "seq": ids}).reverse()
    logs = read(tmp_path, {"events": rows}, events={"event": "name", "id": "seq"}, until=day(2))
    assert "".join(events_of(logs)["event"]) == order


def test_a_tie_lasts_until_it_is_left(tmp_path):
    guilds = "uid,guild,ts,left\na,x,2021-03-01,2021-03-03\nb,x,2021-03-10,\n"
    guilds += "c,y,2019-01-01,1970-01-01\nd,y,2020-01-01,2021-03-14\n"
    friends = table("a b ts left", ("a", "b", at(-400), None), ("c", "d", at(1), at(13)))
    relations = {"guild": GUILDS | {"left": "left"}, "friend": FRIENDS | {"left": "left"}}
    files = {"events": steady("abcd"), "guilds": guilds, "friends": friends}
    logs = read(tmp_path, files, relations=relations)

    def ties(cutoff):
        graphs = snapshot_at(logs, cutoff).graphs.values()
        return ["".join("abcd"[n] for n in graph.nonzero()[0]) for graph in graphs]

    assert [ties(day(n)) for n in (13, 14, 15)] == [["cd", "abcd"], ["cd", "ab"], ["", "ab"]]


def test_aliases_make_one_player_in_every_table(tmp_path):
    logins = "device,uid\nanon,phone\nphone,a\nphone,a\na,a\ntablet,a\ntablet,b\nb,\n"
    files = {
        "events": pl.concat([steady(["anon"], 13), steady("b"), steady(["tablet"])]),
        "events2": table("uid ts", ("a", at(16))),
        "pay": table("uid ts price", ("phone", at(16), 5.0)),
        "friends": table("a b ts", ("anon", "b", at(2)), ("anon", "phone", at(2))),
        "logins": logins,
    }
    logs = read(tmp_path, files, payments=PAYMENTS, relations={"f": FRIENDS}, aliases=ALIASES)
    assert labels_at(logs, CUTOFF).rows() == [
        ("a", False, 5),
        ("b", False, 0),
        ("tablet", False, 0),
    ]
    assert snapshot_at(logs, CUTOFF).graphs["f"].nnz == 2
    assert noted(logs.notes, "events: 13 of 56 rows have an id that `aliases` merges")
    assert noted(logs.notes, "aliases: 2 of 7 rows give an alias to several players")


def test_aliases_that_loop_are_refused(tmp_path):
    with pytest.raises(InputError, match="'a' is an alias of an id that leads back"):
        read(tmp_path, {"events": steady(), "logins": "device,uid\na,b\nb,a\n"}, aliases=ALIASES)
