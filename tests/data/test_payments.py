import polars as pl
import pytest

from msdmt.data.caveats import warnings_at
from msdmt.data.cutoffs import labelled_cutoff, usable_cutoffs
from msdmt.data.features import snapshot_at
from msdmt.data.labels import cohort, cohort_summary, labels_at
from msdmt.data.reading import shards
from msdmt.errors import InputError
from tests.data.games import PAYMENTS, at, day, events_of, noted, read, steady, table

CUTOFF = day(14)


def paying(folder, orders, **payments):
    return read(folder, {"events": steady(), "pay": orders}, payments=PAYMENTS | payments)


def paid(logs):
    return labels_at(logs, CUTOFF)["payment"].to_list()


def test_an_order_logged_twice_counts_once_only_by_its_id(tmp_path):
    orders = table("uid ts price order", *[("a", at(15), 4.99, id) for id in ("t1", "t1", "t2")])
    logs = paying(tmp_path, orders, id="order")
    assert paid(logs) == [9.98, 0, 0]
    assert noted(logs.notes, "payments: 1 of 3 rows repeat")
    assert paid(paying(tmp_path, orders)) == [14.97, 0, 0]
    assert paid(paying(tmp_path, orders.with_columns(order=None), id="order")) == [14.97, 0, 0]
    with pytest.raises(InputError, match="'order' holds 't1' on rows that differ"):
        paying(tmp_path, orders.with_columns(price=pl.Series([1, 2, 3])), id="order")


def test_event_ids_hold_across_files_and_shards(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_EVENTS", 4)
    events = steady("abcdef", 4).with_row_index("id")
    files = {"events1": events, "events2": events[:2].write_csv()}
    logs = read(tmp_path, files, events={"id": "id"}, until=day(5))
    assert events_of(logs).columns == ["player", "time", "day", "event"]
    assert len(events_of(logs)) == 24
    own = read(tmp_path, {"events": events.with_columns(pl.col("id") % 4)}, events={"id": "id"})
    assert own.daily.collect()["events"].sum() == 18  # each player may number their own rows
    clashing = events.with_columns(id=0, name=pl.col("id"))
    with pytest.raises(InputError, match="holds 0 on rows that differ"):
        read(tmp_path, {"events": clashing}, events={"id": "id", "event": "name"})


def test_refunds_are_net_floored_and_no_activity(tmp_path):
    orders = table(
        "uid ts price n",
        *[("a", at(15), 0.1, 3), ("a", at(16), 0.3, -1)],
        *[("b", at(13), 5.0, 1), ("b", at(15), 5.0, -1)],
        *[("c", at(15), 5.0, 2), ("c", at(16), 2.5, -1)],
        *[("paid", at(13), 1.0, 1), ("paid", at(15), 1.0, -1), ("refunded", at(13), 1.0, -1)],
    )
    logs = paying(tmp_path, orders, quantity="n")
    labels = labels_at(logs, CUTOFF)
    assert labels.rows() == [("a", False, 0), ("b", False, 0), ("c", False, 7.5), ("paid", True, 0)]
    summary = cohort_summary(logs.game, CUTOFF, labels)
    assert list(summary.values())[1:] == [CUTOFF, 4, 1, 1, 7.5, False]
    snapshot = snapshot_at(logs, CUTOFF)
    assert snapshot.players == cohort(logs, CUTOFF)
    assert snapshot.day_lengths[3].sum() == 0
    assert snapshot.portrait[3, -1].tolist() == [0] * 8 + [1, 1]


def test_scale_and_currencies(tmp_path):
    orders = table("uid ts price in", ("a", at(15), 499, "usd"), ("b", at(15), 50_000, "JPY"))
    declared = {"scale": 0.01, "currency": "in"}
    assert paid(paying(tmp_path, orders[:1], **declared)) == [4.99, 0, 0]
    assert paid(paying(tmp_path, orders, **declared, rates={"USD": 1, "jpy": 0.007})) == [
        4.99,
        3.5,
        0,
    ]
    for rates in ({}, {"USD": 1}):
        with pytest.raises(InputError, match=r"'JPY'.*payments\.rates"):
            paying(tmp_path, orders, **declared, rates=rates)


def test_currency_signs_are_not_added_up(tmp_path):
    with pytest.raises(InputError, match=r"'\$' and '¥'.*payments\.rates"):
        paying(tmp_path, "uid,ts,price\na,2021-03-15,$4.99\nb,2021-03-15,¥500\n")


def test_an_export_that_ends_early_covers_no_later_labels(tmp_path):
    orders = steady(days=16).with_columns(price=1.0)
    logs = paying(tmp_path, orders)
    with pytest.raises(InputError, match=r"payments cover only.*last usable cutoff is 2021-03-09"):
        labels_at(logs, CUTOFF)
    assert labelled_cutoff(logs, None) == day(9)
    assert noted(warnings_at(logs, logs.until), "payments cover only")
    assert paid(paying(tmp_path, orders, until=day(21))) == [3, 3, 3]


def test_an_export_that_starts_late_covers_no_earlier_labels(tmp_path):
    orders = steady().filter(pl.col("ts") >= at(12)).with_columns(price=1.0)
    assert usable_cutoffs(paying(tmp_path, orders)) == [day(12), day(13), day(14)]


def test_a_day_missing_from_the_payments_is_reported(tmp_path):
    orders = steady("abcdefghijkl").filter(pl.col("ts") != at(15)).with_columns(price=1.0)
    assert noted(warnings_at(paying(tmp_path, orders), CUTOFF), "No payments on 2021-03-15")


def test_rare_payments_are_not_an_export_cut_short(tmp_path):
    orders = table("uid ts price", ("a", at(3), 1.0), ("a", at(12), 1.0), ("b", at(16), 2.0))
    assert paid(paying(tmp_path, orders)) == [0, 2, 0]


def test_no_payers_and_no_payments_table(tmp_path):
    logs = paying(tmp_path, "uid,ts,price\n")
    assert paid(logs) == [0, 0, 0]
    assert noted(warnings_at(logs, CUTOFF), "payments table has no row")
    logs = read(tmp_path, {"events": steady()})
    summary = cohort_summary(logs.game, CUTOFF, labels_at(logs, CUTOFF))
    assert paid(logs) == [None] * 3
    assert (summary["players"], summary["payers"], summary["revenue"]) == (3, None, None)
