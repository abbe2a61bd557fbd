"""Game days, windows and labels, against plain Python."""

from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from msdmt.data.days import game_days
from msdmt.data.features import snapshot_at
from msdmt.data.game import Game
from msdmt.data.labels import labels_at
from msdmt.data.reading.runs import stable_order
from tests.data.games import EVENTS, PAYMENTS, read, table

ZONES = st.sampled_from(
    [
        "UTC",
        "Europe/Berlin",
        "America/Sao_Paulo",
        "Australia/Lord_Howe",
        "Pacific/Kiritimati",
        "Asia/Kathmandu",
        "Pacific/Pago_Pago",
    ]
)
STARTS = st.sampled_from([time(0), time(4), time(8), time(10, 30), time(22, 45)])
# A week before the clocks change in Berlin, Lord Howe and São Paulo.
ORIGINS = st.sampled_from([date(2018, 3, 19), date(2018, 9, 30), date(2018, 10, 25)])
# On quarter hours and just before, where the boundaries are.
OFFSETS = st.builds(
    lambda quarters, early: timedelta(minutes=15 * quarters, microseconds=-early),
    st.integers(0, 14 * 96),
    st.integers(0, 1),
)
SEEDED = {"derandomize": True, "deadline": None, "database": None}


def naive_day(instant, zone, start):
    wall = instant.astimezone(ZoneInfo(zone))
    return wall.date() - timedelta(wall.time() < start)


@settings(max_examples=40, **SEEDED)
@given(ZONES, STARTS, ORIGINS, st.integers(0, 1))
def test_game_days(zone, start, origin, early):
    first = datetime.combine(origin, time(), UTC) - timedelta(microseconds=early)
    times = [first + timedelta(minutes=15 * step) for step in range(14 * 96)]
    game = Game(events=EVENTS, timezone=zone, day_start=start)
    assert game_days(game, pl.Series(times)).to_list() == [naive_day(t, zone, start) for t in times]


@settings(max_examples=40, **SEEDED)
@given(st.lists(st.integers(0, 5)), st.sampled_from([1, 20]))
def test_stable_order(keys, stretch):
    keys = np.repeat(np.array(keys, np.uint32), stretch)
    assert stable_order(keys).tolist() == sorted(range(len(keys)), key=keys.__getitem__)


@settings(max_examples=30, **SEEDED)
@given(
    zone=ZONES,
    start=STARTS,
    origin=ORIGINS,
    windows=st.fixed_dictionaries(dict.fromkeys(("observe", "cohort", "label"), st.integers(1, 6))),
    plays=st.lists(
        st.tuples(st.sampled_from("abcde"), OFFSETS, st.sampled_from("xyz")), min_size=15
    ),
    orders=st.lists(st.tuples(st.sampled_from("abf"), OFFSETS, st.integers(-500, 999)), min_size=5),
)
def test_windows_and_labels(tmp_path_factory, zone, start, origin, windows, plays, orders):
    zero, cutoff = datetime.combine(origin, time(), UTC), origin + timedelta(7)
    plays = [*plays, ("a", timedelta(0), "x"), ("a", timedelta(15), "x")]
    plays, orders = ([(p, zero + t, v) for p, t, v in rows] for rows in (plays, orders))
    span = {"since": origin - timedelta(2), "until": origin + timedelta(13)}
    logs = read(
        tmp_path_factory.mktemp("game"),
        {"events": table("uid ts name", *plays), "pay": table("uid ts price", *orders)},
        events={"event": "name"},
        payments=PAYMENTS | span | {"scale": 0.01},
        timezone=zone,
        day_start=f"{start:%H:%M}",
        windows=windows,
        **span,
    )

    names, cents, active = defaultdict(list), defaultdict(int), set()
    for player, instant, name in sorted(plays):
        key = player, (naive_day(instant, zone, start) - cutoff).days
        names[key].append(name)
        active.add(key)
    for player, instant, amount in orders:
        key = player, (naive_day(instant, zone, start) - cutoff).days
        cents[key] += amount
        active |= {key} if amount > 0 else set()
    cohort = sorted({player for player, day in active if -windows["cohort"] <= day < 0})
    seen, later = range(-windows["observe"], 0), range(windows["label"])

    assert labels_at(logs, cutoff).rows() == [
        (p, not any((p, d) in active for d in later), max(0, sum(cents[p, d] for d in later)) / 100)
        for p in cohort
    ]
    snapshot = snapshot_at(logs, cutoff)
    assert snapshot.players == cohort
    assert snapshot.day_lengths.tolist() == [[len(names[p, d]) for d in seen] for p in cohort]
    assert [snapshot.event_names[code] for code in snapshot.events] == [
        name for p in cohort for d in seen for name in names[p, d]
    ]
    assert (snapshot.portrait[:, :, -1] * 100).round().tolist() == [
        [max(0, cents[p, d]) for d in seen] for p in cohort
    ]
