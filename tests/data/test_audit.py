"""Exports that go wrong are read as the clean one, or refused with the cause and the key."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from msdmt.data.caveats import warnings_at
from msdmt.data.cutoffs import labelled_cutoff, scoring_cutoff, usable_cutoffs
from msdmt.data.features import snapshot_at
from msdmt.data.labels import cohort, labels_at
from msdmt.errors import InputError
from msdmt.forecast.scoring import score
from msdmt.forecast.training import train
from tests.data.faults import DAYS, between, changed, clean, export, price, some, ts, uid
from tests.data.games import PORTRAIT, assert_same, day, events_of, noted

EVENTS, PAY = clean()
END = day(DAYS + 1)
ROW = pl.int_range(pl.len())
SOON = ts + timedelta(seconds=3)


@pytest.fixture(scope="module")
def right(tmp_path_factory):
    return export(tmp_path_factory.mktemp("clean"))


def assert_as_clean(logs, right):
    assert (logs.until, scoring_cutoff(logs)) == (END, END)
    assert events_of(logs).equals(events_of(right))
    assert logs.payments.equals(right.payments)


def assert_ordinary(logs):
    assert (logs.findings.gaps, scoring_cutoff(logs), warnings_at(logs, END)) == ([], END, [])


def visits(share, seed=0):
    """A random share of the players' days."""
    return pl.struct(uid, ts.dt.date()).hash(seed) % 1000 < 1000 * share


@pytest.mark.parametrize("seed", range(4))
def test_a_clean_game_raises_nothing(tmp_path, seed):
    assert_ordinary(export(tmp_path, seed=seed))


@pytest.mark.parametrize(
    "events",
    [
        EVENTS.filter(~(some(0.35) & between(52, 57))),
        EVENTS.filter(~(some(0.3) & between(52, 53)), ~(some(0.65) & between(53, 57))),
        changed(EVENTS, "uid", some(0.4) & between(52, 57), None),
        EVENTS.filter(~between(52, 57) | (ROW % 3 == 0)),
        EVENTS.filter(~between(52, 57) | (ts.dt.hour() < 16)),
    ],
    ids=[
        "a server stops",
        "the last days are half filled",
        "ids go missing",
        "rows are late",
        "evenings are lost",
    ],
)
def test_scoring_stops_at_the_last_whole_day(tmp_path, right, events):
    logs, whole = export(tmp_path, events), day(53)
    assert scoring_cutoff(logs) == whole
    assert labelled_cutoff(logs) == day(46)
    assert cohort(logs, whole) == cohort(right, whole)
    for cutoff in (whole, labelled_cutoff(logs)):
        assert noted(warnings_at(logs, cutoff), f"after {cutoff} are not used", "accept: [gaps]")
    with pytest.raises(InputError, match=r"lacks about \d+% .* from 2021-04-22"):
        scoring_cutoff(logs, END)
    assert scoring_cutoff(export(tmp_path, events, keys={"accept": ["gaps"]})) == END


def test_a_model_trained_beside_an_outage_can_score(tmp_path, right):
    logs = export(tmp_path, EVENTS.filter(~(some(0.3) & between(52, 57))))
    assert len(score(train(logs), logs).table) == len(cohort(right, day(53)))


@pytest.mark.parametrize("lost", [some(0.4), pl.lit(True)], ids=["one server", "whole days"])
def test_an_earlier_outage_is_never_learned_as_churn(tmp_path, lost):
    logs = export(tmp_path, EVENTS.filter(~(lost & between(30, 35))))
    assert [(gap.start, gap.stop) for gap in logs.findings.gaps] == [(day(31), day(36))]
    assert not set(map(day, range(25, 38))) & set(usable_cutoffs(logs))
    assert (scoring_cutoff(logs), labelled_cutoff(logs)) == (END, day(50))
    with pytest.raises(InputError, match=r"2021-03-31 to 2021-04-04.*accept: \[gaps\]"):
        labels_at(logs, day(30))


def test_a_small_server_is_missed_by_its_regulars(tmp_path):
    (gap,) = export(tmp_path, EVENTS.filter(~(some(0.12) & between(30, 40)))).findings.gaps
    assert (gap.start, gap.stop, gap.share) == (day(31), day(41), pytest.approx(0.12, abs=0.05))


@pytest.mark.parametrize(("first", "last"), [(2, 16), (10, 50), (40, 41)])
def test_days_with_no_orders_are_a_gap_wherever_they_fall(tmp_path, first, last):
    (gap,) = export(tmp_path, pay=PAY.filter(~between(first, last))).findings.gaps
    assert (gap.table, gap.start, gap.stop) == ("payments", day(first + 1), day(last + 1))


def test_missing_order_files_are_not_weeks_in_which_nobody_paid(tmp_path, right):
    logs = export(tmp_path, pay=PAY.filter(~between(28, 42)))
    model = train(logs)
    assert not set(map(day, range(23, 48))) & set(model.card.cutoffs)
    expected = score(train(right), right).revenue.value
    assert score(model, logs).revenue.value == pytest.approx(expected, rel=0.1)


def test_a_portrait_that_stops_holds_scoring_back(tmp_path):
    daily = EVENTS.filter(between(0, 45)).group_by(uid, ds=ts.dt.date()).agg(wins=pl.len())
    assert scoring_cutoff(export(tmp_path, more={"daily": daily}, portrait=PORTRAIT)) == day(49)


@pytest.mark.parametrize(("share", "days"), [(0.02, 3), (0.06, 2), (0.03, 20)])
def test_fast_clocks_do_not_move_the_cutoff(tmp_path, share, days):
    logs = export(tmp_path, changed(EVENTS, "ts", some(share), ts + timedelta(days)))
    assert logs.until == END
    assert_ordinary(logs)


def visitors(first, last, share):
    """More players, who are there on those days only."""
    return EVENTS.filter(between(first, last), some(share)).with_columns(uid=uid + "b")


def launch():
    """Ten times the players at first, who leave fast and then ever more slowly."""
    age = (ts - ts.min()).dt.total_days()
    waves = (visitors(0, 57, 1).with_columns(uid=uid + str(n)) for n in range(9))
    return pl.concat([EVENTS, pl.concat(waves).filter(uid.hash() % 1000 < 1000 / (1 + age / 2))])


ORDINARY = {
    "closed Saturdays": lambda: [t.filter(ts.dt.weekday() != 6) for t in (EVENTS, PAY)],
    "a holiday dip": lambda: [t.filter(~(between(30, 40) & visits(0.45))) for t in (EVENTS, PAY)],
    "a dip not yet over": lambda: [
        t.filter(~(between(50, 57) & visits(0.4))) for t in (EVENTS, PAY)
    ],
    "a launch spike": lambda: [launch(), PAY],
    "an event that draws a crowd": lambda: [pl.concat([EVENTS, visitors(45, 52, 0.6)]), PAY],
    "a crowd that leaves after two weeks": lambda: [
        pl.concat([EVENTS, visitors(40, 54, 0.8)]),
        PAY,
    ],
    "a dear pack for a week": lambda: [
        EVENTS,
        pl.concat(
            [PAY, EVENTS.filter(between(40, 47), ROW % 12 == 0).select(uid, ts, price=99.99)]
        ),
    ],
    "round prices": lambda: [
        EVENTS,
        PAY.with_columns(price=np.resize([1.0, 2, 5, 10, 20, 50, 100, 200, 500], len(PAY))),
    ],
    "a sale": lambda: [
        EVENTS,
        pl.concat([PAY, EVENTS.filter(between(46, 52), ROW % 25 == 0).select(uid, ts, price=0.99)]),
    ],
    "bills on the first of the month": lambda: [
        EVENTS,
        pl.concat(
            [
                PAY.head(1),
                PAY.with_columns(ts.dt.truncate("1mo")).unique(["uid", "ts"]),
                PAY.tail(1),
            ]
        ),
    ],
    "rows timed by day": lambda: [t.with_columns(ts.dt.date()) for t in (EVENTS, PAY)],
    "whales": lambda: [EVENTS, changed(PAY, "price", some(0.03), price * 50)],
}


@pytest.mark.parametrize("name", ORDINARY)
def test_what_is_ordinary(tmp_path, name):
    logs = export(tmp_path, *ORDINARY[name]())
    assert (logs.findings.gaps, scoring_cutoff(logs)) == ([], END)
    assert [line for line in warnings_at(logs, END) if "Outlying" not in line] == []


def test_a_shop_that_closes_weekly_also_closes_for_holidays(tmp_path):
    tables = (t.filter(ts.dt.weekday() != 6, ~between(49, 53)) for t in (EVENTS, PAY))
    assert_ordinary(export(tmp_path, *tables))


@pytest.mark.parametrize(
    "files",
    [
        lambda rows: [rows, rows.filter(between(45, 57))],
        lambda rows: [rows.filter(between(0, 30.6)), rows.filter(between(30.3, 57))],
        lambda rows: [rows.filter(between(n, n + 21)) for n in range(-7, 50, 7)],
        lambda rows: [rows.filter(some(0.2)), rows, rows],
    ],
    ids=["sent again", "by some hours", "rolling exports", "one server's, and a copy"],
)
def test_a_stretch_in_several_files_counts_once(tmp_path, right, files):
    (events, *again), (pay, *paid_again) = files(EVENTS), files(PAY)
    more = {f"events{n}": rows.write_csv() for n, rows in enumerate(again)}
    logs = export(tmp_path, events, pay, more | {f"pay{n}": p for n, p in enumerate(paid_again)})
    assert_as_clean(logs, right)
    for table in ("events", "payments"):
        assert noted(logs.notes, table, "a stretch that another file also holds")


@pytest.mark.parametrize(
    "again",
    [[between(45, 57)], [between(0, 57)], [between(20.3, 30.6), between(25, 40)]],
    ids=["the last days", "everything", "three exports"],
)
def test_a_stretch_repeated_in_one_file_counts_once(tmp_path, right, again):
    logs = export(tmp_path, *(pl.concat([t, *map(t.filter, again)]) for t in (EVENTS, PAY)))
    assert_as_clean(logs, right)
    assert noted(logs.notes, "payments", "there more than once")


def test_rows_equal_by_chance_are_kept_across_files(tmp_path):
    events = EVENTS.with_columns(ts.dt.date())
    pay = pl.concat([PAY, PAY.gather_every(30)]).sample(fraction=1, shuffle=True, seed=0)
    more = {"events2": events.filter(ROW % 2 == 1), "pay2": pay[500:]}
    logs = export(tmp_path, events.filter(ROW % 2 == 0), pay[:500], more)
    assert len(events_of(logs)) == len(EVENTS.filter(between(0, DAYS)))
    assert len(logs.payments) == len(pay.filter(between(0, DAYS)))


def test_an_order_sent_again_later_is_one_purchase(tmp_path, right):
    orders = PAY.with_row_index("order")
    resent = [orders.gather_every(7).with_columns(SOON), orders[:9].with_columns(ts + timedelta(2))]
    assert_as_clean(
        export(tmp_path, pay=pl.concat([*resent, orders]), payments={"id": "order"}), right
    )


def test_a_refund_may_bear_its_orders_id(tmp_path, right):
    orders = PAY.with_row_index("order")
    logs = export(
        tmp_path,
        pay=pl.concat([orders, orders[:1].with_columns(SOON, -price)]),
        payments={"id": "order"},
    )
    assert len(logs.payments) == len(right.payments) + 1


def test_payment_ids_in_another_spelling_join(tmp_path, right):
    logs = export(tmp_path, pay=changed(PAY, "uid", some(0.9), uid.str.to_uppercase()))
    assert_as_clean(logs, right)
    assert noted(logs.notes, "payments", "respelled")


NOBODY = pl.lit("00000000-0000-0000-0000-000000000000")
REFUSED = {
    "every order twice": (
        "payments",
        "repeats",
        "`payments.id`",
        pl.concat([PAY, PAY.with_columns(SOON)]),
    ),
    "orders twice, an hour apart, for a week": (
        "payments",
        "repeats",
        "`payments.id`",
        pl.concat([PAY, PAY.filter(between(40, 47)).with_columns(ts + timedelta(hours=1))]),
    ),
    "a third of the orders twice": (
        "payments",
        "repeats",
        "`payments.id`",
        pl.concat([PAY, PAY.gather_every(3)]),
    ),
    "orders twice, each row numbered": (
        "payments",
        "repeats",
        "`payments.id`",
        pl.concat([PAY, PAY.filter(some(0.5)).with_columns(SOON)]).with_row_index(),
    ),
    "yuan from one day on": (
        "payments",
        "amounts",
        "from 2021-04-15",
        changed(PAY, "price", between(45, 57), price * 7),
    ),
    "some players in rupees": (
        "payments",
        "amounts",
        "prices that nobody else does",
        changed(PAY, "price", some(0.1), price * 83),
    ),
    "other ids in the last days' payments": (
        "payments",
        "ids",
        "from 2021-04-22 .* no events",
        changed(PAY, "uid", between(52, 57), "shop-" + uid),
    ),
    "a day of events twice": (
        "events",
        "repeats",
        "2021-04-20.*`events.id`",
        pl.concat([EVENTS, EVENTS.filter(between(50, 51)).with_columns(SOON)]),
    ),
    "a currency column not named": (
        "payments",
        "currencies",
        "'in' holds EUR, USD.*`payments.currency`",
        PAY.with_columns(
            pl.when(some(0.1)).then(pl.lit("eur")).otherwise(pl.lit("usd")).alias("in")
        ),
    ),
    "cents from one day on": (
        "payments",
        "amounts",
        "from 2021-04-20.*`payments.scale`",
        changed(PAY, "price", between(50, 57), price * 100),
    ),
    "a tenth for a while": (
        "payments",
        "amounts",
        "`payments.scale`",
        changed(PAY, "price", between(20, 30), price / 10),
    ),
    "one store in micros": (
        "payments",
        "amounts",
        "1,000,000 times another price",
        changed(PAY, "price", some(0.1), price * 1e6),
    ),
    "ten test accounts": (
        "payments",
        "amounts",
        "of 77,777.00 or more",
        changed(PAY, "price", ROW % 150 == 0, 77_777.0),
    ),
    "one id for many": (
        "events",
        "ids",
        "'00000000-.* 30% of all.*`events.exclude`",
        changed(EVENTS, "uid", some(0.3), NOBODY),
    ),
    "ids in two cases": (
        "events",
        "ids",
        "two letter cases.*`aliases`",
        changed(EVENTS, "uid", ROW % 9 == 0, uid.str.to_uppercase()),
    ),
    "new ids from one day on": (
        "events",
        "ids",
        "on 2021-04-10.*new ids.*`aliases`",
        changed(EVENTS, "uid", between(40, 57), "new-" + uid),
    ),
    "payments under other ids": (
        "payments",
        "ids",
        "no events.*`payments.player`",
        changed(PAY, "uid", some(0.3), "shop-" + uid),
    ),
    "guests' payments under one id": (
        "payments",
        "ids",
        "such as 'guest'",
        changed(PAY, "uid", some(0.3), pl.lit("guest")),
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_determined_is_refused_until_accepted(tmp_path, name):
    table, check, message, rows = REFUSED[name]
    tables = {"events": rows} if table == "events" else {"pay": rows}
    with pytest.raises(InputError, match=rf"^{table}: .*{message}.*accept: \[{check}\]"):
        export(tmp_path, **tables)
    accept = {"accept": [check]}
    assert export(tmp_path, **tables, keys=accept, payments=accept).until == END


def test_a_wild_payment_is_kept_and_named(tmp_path):
    logs = export(tmp_path, pay=changed(PAY, "price", ROW == 700, 50_000.0))
    assert logs.payments["amount"].max() == 50_000
    assert noted(logs.notes, "50,000.00", repr(PAY["uid"][700]))
    assert noted(warnings_at(logs, END), "50,000.00")
    assert not noted(warnings_at(logs, END), PAY["uid"][700])


def test_portrait_columns_that_know_the_future_are_left_out(tmp_path):
    daily = EVENTS.group_by(uid, ds=ts.dt.date()).agg(moves=pl.len()).sort("uid", "ds")
    spent = PAY.group_by("uid").agg(spent=price.sum())
    moves, ds, noise = (
        pl.col("moves"),
        pl.col("ds"),
        np.random.default_rng(0).normal(size=len(daily)),
    )
    honest = {
        "level": moves.cum_sum().sqrt().floor().over(uid),
        "joined": ds.min().over(uid),
        "country": uid.hash() % 12,
        "won": moves + noise,
    }
    leaks = {
        "total": moves.sum().over(uid),
        "top level": moves.sum().sqrt().floor().over(uid),
        "last seen": ds.max().over(uid),
        "gone": (ds.max() < day(45)).over(uid),
        "veteran": moves.sum().over(uid) > 60,
        "tomorrow": moves.shift(-1).over(uid),
    }
    daily = daily.with_columns(**honest, **leaks).join(spent, "uid", "left")
    logs = export(tmp_path, more={"daily": daily}, portrait=PORTRAIT)
    assert logs.portrait_features == ["moves", *honest]
    assert noted(warnings_at(logs, END), "'total' is left out", "accept: [leaks]")
    without = export(tmp_path, more={"daily": daily.drop(*leaks, "spent")}, portrait=PORTRAIT)
    assert_same(snapshot_at(logs, END), snapshot_at(without, END))
    trusted = export(tmp_path, more={"daily": daily}, portrait=PORTRAIT | {"accept": ["leaks"]})
    assert len(trusted.portrait_features) == 12
    accounts = daily.select("uid", "country", "total").unique()
    fixed = PORTRAIT | {"day": None, "fixed": True}
    assert export(tmp_path, more={"daily": accounts}, portrait=fixed).portrait_features == [
        "country"
    ]


@pytest.mark.parametrize(("every", "step"), [("{}w", 0), ("{}mo", 0), ("{}w", 0.1)])
def test_renewals_are_revenue_but_not_play(tmp_path, right, every, step):
    first = PAY.group_by("uid").agg(ts.min())
    bills = (
        first.with_columns(ts.dt.offset_by(every.format(n)), price=5 + n * step) for n in range(8)
    )
    bills = pl.concat(bills).filter(between(0, DAYS + 0.5))
    logs, cutoff = export(tmp_path, pay=bills), day(50)
    assert cohort(logs, END) == cohort(right, END)
    labels = labels_at(logs, cutoff)
    assert labels["churned"].equals(labels_at(right, cutoff)["churned"])
    due = bills.filter(between(49, 56), uid.is_in(labels["player"].implode()))
    assert labels["payment"].sum() == pytest.approx(due["price"].sum())
    assert noted(logs.notes, "revenue but not play")


def test_in_a_shop_paying_is_the_activity(tmp_path):
    logs = export(tmp_path, events=PAY.with_columns(name=pl.lit("order")))
    assert cohort(logs, END) == PAY.filter(between(53, 56))["uid"].unique().sort().to_list()
