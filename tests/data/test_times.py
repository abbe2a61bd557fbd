from datetime import UTC, date, datetime

import polars as pl
import pytest

from msdmt.data.caveats import warnings_at
from msdmt.data.cutoffs import labelled_cutoff, scoring_cutoff, usable_cutoffs
from msdmt.data.game import Game
from msdmt.data.labels import labels_at
from msdmt.data.read.times import Clock
from msdmt.data.read.values import BadValue
from msdmt.data.reading import read_logs
from msdmt.errors import InputError
from tests.data.games import EVENTS, at, day, events_of, noted, read, steady, table, write_game

MOMENT = datetime(2021, 7, 19, 14, 5, tzinfo=UTC)
SECONDS = int(MOMENT.timestamp())
SPELLINGS = [
    *(SECONDS * scale for scale in (1, 1.0, 10**3, 10**6, 10**9)),
    *(str(SECONDS * scale) for scale in (1, 1.0, 10**3, 10**6, 10**9)),
    *(20210719140500, "202107191405", "20210719T140500Z"),
    *("2021-07-19T14:05:00Z", "2021-07-19 14:05:00 UTC", "2021-07-19T14:05:00.0000000Z"),
    *("2021-07-19 14:05:00.000000", "2021-07-19 14:05", "2021/7/19 14:05:00"),
    *("2021-07-19T23:05:00+09:00", "2021-07-19 08:35:00-0530", "2021-07-19 14:05:00+00"),
    *("7/19/2021 2:05:00 PM", "19/07/2021 14:05", "19.07.21 14:05", "7/19/21, 2:05\u202fpm"),
    *("19-Jul-21 14:05", "July 19th, 2021 2:05 PM", "Mon, 19 Jul 2021 14:05:00 GMT"),
    *(MOMENT, MOMENT.replace(tzinfo=None)),
]


def instants(*values, format=None, **game):
    column = pl.Series("'ts'", values)
    return Clock(Game(events=EVENTS, **game), format, lambda: [column]).instants(column).to_list()


@pytest.mark.parametrize("value", SPELLINGS, ids=repr)
def test_every_spelling_is_the_same_instant(value):
    assert instants(value, None) == [MOMENT, None]


def test_spellings_may_be_mixed():
    mixed = [each for each in SPELLINGS if isinstance(each, str) and not each.startswith("7/")]
    assert set(instants(*mixed)) == {MOMENT}


@pytest.mark.parametrize("fraction", ["", ".000", ".000000", ".000000000"])
def test_each_stamp_keeps_its_own_offset(fraction):
    zoned = [("08:35", "-05:30"), ("16:05", "+02:00"), ("15:05", "+01:00"), ("14:05", "Z")]
    stamps = [f"2021-07-19T{clock}:00{fraction}{zone}" for clock, zone in zoned]
    for first in range(len(stamps)):
        assert instants(*stamps[first:], *stamps, timezone="Asia/Tokyo").count(MOMENT) == 8 - first


@pytest.mark.parametrize(
    "bad", ["2021-02-30 14:05:00", "2021-07-19 25:05:00", "2021-07-19 1x:05:00"]
)
def test_a_bad_stamp_of_the_usual_width_is_refused(bad):
    with pytest.raises(BadValue, match=bad):
        instants("2021-07-19 14:05:00", bad)


def test_noon_midnight_and_fractions():
    assert instants("3/13/2021 12:00 AM", "3/13/2021 12:30 PM") == [at(13, 0), at(13, 12.5)]
    for value in ("2021-07-19T14:05:00.1234560Z", SECONDS + 0.123456, SECONDS * 10**6 + 123456):
        assert instants(value) == [MOMENT.replace(microsecond=123456)]


@pytest.mark.parametrize("value", [20210302, "20210302", "2021-03-02", "2 Mar 2021", day(2)])
def test_a_bare_date_is_the_start_of_that_game_day(value):
    assert instants(value, timezone="Asia/Tokyo", day_start="08:00") == [at(1, 23)]


def test_only_stamps_with_no_zone_are_local():
    stamps = ("2021-07-19 16:05:00", "2021-07-19T14:05:00Z", str(SECONDS), "19.07.2021 16:05")
    assert set(instants(*stamps, timezone="Europe/Berlin")) == {MOMENT}


def test_local_times_that_a_clock_change_skips_or_repeats():
    assert instants("2021-03-28 02:30:00", "2021-10-31 02:30:00", timezone="Europe/Berlin") == [
        datetime(2021, 3, 28, 1, 30, tzinfo=UTC),
        datetime(2021, 10, 31, 0, 30, tzinfo=UTC),
    ]


@pytest.mark.parametrize(
    ("value", "format", "expected"),
    [
        ("03/04/2021", "%m/%d/%Y", at(4, 0)),
        ("04/03/2021 13h", "%d/%m/%Y %Hh", at(4, 13)),
        ("04/03/2021 13:00 +0100", "%d/%m/%Y %H:%M %z", at(4, 12)),
        (2021030413, "%Y%m%d%H", at(4, 13)),
        (44256.5, "excel", at(1, 12)),
        ("5000", "epoch_ms", datetime(1970, 1, 1, 0, 0, 5, tzinfo=UTC)),
    ],
)
def test_time_format(value, format, expected):
    assert instants(value, format=format) == [expected]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["03/04/2021", "05/06/2021"], "'03/04/2021'.*`time_format`"),
        (["03-04-21"], "'03-04-21'.*`time_format`"),
        (["21/05/2021", "05/21/2021"], "one order"),
        (["2021-03-01", "yesterday"], "'yesterday'"),
        (["2021-02-30"], "'2021-02-30'"),
        (["2021-03-01 10:00:00 CST"], "CST"),
        (["1.6146E+12"], "digits"),
    ],
)
def test_what_is_unclear_is_refused(values, message):
    with pytest.raises(BadValue, match=f"column 'ts' .*{message}"):
        instants(*values)


def test_one_date_in_another_file_settles_the_order(tmp_path):
    files = {"events1": "uid,ts\na,03/04/2021\n"}
    with pytest.raises(InputError, match=r"events1: column 'ts' holds '03/04/2021'"):
        read(tmp_path, files)
    logs = read(tmp_path, files | {"events2": "uid,ts\na,21/04/2021\n"})
    assert logs.first_day == date(2021, 4, 3)


def test_numbers_too_small_for_epochs_are_refused(tmp_path):
    with pytest.raises(InputError, match="time_format: excel"):
        read(tmp_path, {"events": "uid,ts\na,44256.5\na,44259.5\n"})


def test_game_days_start_at_day_start(tmp_path):
    files = {"events": "uid,ts\na,2021-03-02 07:59\na,2021-03-02 08:01\n"}
    logs = read(tmp_path, files, timezone="Asia/Tokyo", day_start="08:00", until=day(3))
    assert events_of(logs)["day"].to_list() == [day(1), day(2)]


@pytest.mark.parametrize(("changes", "hours"), [(date(2021, 3, 28), 23), (date(2021, 10, 31), 25)])
def test_a_clock_change_day(tmp_path, changes, hours):
    number = (changes - day(0)).days
    events = table("uid ts", *[("a", at(number - 2, hour)) for hour in range(120)])
    daily = read(tmp_path, {"events": events}, timezone="Europe/Berlin").daily.collect()
    lengths = dict(daily.select("day", "events").iter_rows())
    assert [lengths[day(number + step)] for step in (-1, 0, 1)] == [24, hours, 24]


def test_wrong_clocks_are_counted_and_move_nothing(tmp_path):
    wrong = [("a", datetime(year, 1, 2, tzinfo=UTC)) for year in (1, 1970, 1970, 2037, 9999)]
    logs = read(
        tmp_path, {"events1": steady(), "events2": table("uid ts", *wrong)}, timezone="Asia/Tokyo"
    )
    assert (logs.first_day, logs.until, labelled_cutoff(logs)) == (day(1), day(21), day(14))
    assert noted(logs.notes, "3 of 68 rows", "before the log starts")
    assert noted(logs.notes, "2 of 68 rows", "after 2021-03-21")
    assert len(events_of(logs)) == 60


def test_clocks_a_few_days_off_move_nothing(tmp_path):
    events = steady([f"p{n}" for n in range(300)], days=20)
    files = {"events1": events, "events2": events[:2].with_columns(ts=pl.Series([at(-3), at(24)]))}
    logs = read(tmp_path, files)
    assert (logs.first_day, logs.until) == (day(1), day(20))


def test_a_soft_launch_is_read_when_until_asks_for_it(tmp_path):
    launch = steady(map(str, range(2000)), 3).with_columns(pl.col("ts").dt.offset_by("21d"))
    logs = read(tmp_path, {"events1": steady(), "events2": launch}, until=day(21))
    assert (logs.first_day, len(events_of(logs))) == (day(1), 60)


def test_a_long_pause_is_no_wrong_clock(tmp_path):
    later = steady(days=10).with_columns(pl.col("ts").dt.offset_by("200d"))
    logs = read(tmp_path, {"events1": steady(), "events2": later})
    assert (logs.first_day, logs.until) == (day(1), day(210))


def test_the_partial_last_day_is_not_used(tmp_path):
    logs = read(tmp_path, {"events": steady()})
    assert logs.until == scoring_cutoff(logs, None) == day(21)
    assert usable_cutoffs(logs) == [day(n) for n in range(8, 15)]
    assert noted(logs.notes, "3 of 63 rows are on 2021-03-21")
    for refuses in (labelled_cutoff, labels_at):
        with pytest.raises(InputError, match="last usable cutoff is 2021-03-14"):
            refuses(logs, day(15))
    for asked in (day(1), day(22)):
        with pytest.raises(InputError, match="from 2021-03-02 to 2021-03-21"):
            scoring_cutoff(logs, asked)


def test_until_since_and_lag_days(tmp_path):
    game = write_game(tmp_path, {"events": steady()}, lag_days=3, since=day(2))
    assert (read_logs(game).first_day, read_logs(game).until) == (day(2), day(18))
    assert read_logs(game, day(22)).until == day(22)
    far = read_logs(game, day(60))
    assert far.until == day(18)
    assert noted(far.notes, "the events end on 2021-03-21")


def test_logs_too_short_for_labels_can_still_be_scored(tmp_path):
    logs = read(tmp_path, {"events": steady(days=5)})
    assert usable_cutoffs(logs) == []
    assert noted(warnings_at(logs, scoring_cutoff(logs, None)), "before the logs do")
    with pytest.raises(InputError, match="Export more days"):
        labelled_cutoff(logs, None)


def test_missing_days_are_reported_but_run(tmp_path):
    events = steady().filter(~pl.col("ts").dt.day().is_in([10, 11, 12, 16]))
    logs = read(tmp_path, {"events": events})
    assert len(labels_at(logs, day(14))) == 3
    assert noted(warnings_at(logs, day(14)), "2021-03-10, 2021-03-11, 2021-03-12", "observation")
    assert noted(warnings_at(logs, day(14)), "2021-03-16", "looks like churn")
    assert day(13) not in usable_cutoffs(logs)
    with pytest.raises(InputError, match="Nobody was active"):
        labelled_cutoff(logs, day(13))
    assert warnings_at(read(tmp_path, {"events": steady()}), day(14)) == []
