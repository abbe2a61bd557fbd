"""Each way to write a time gives the same instant, or is refused with what settles it."""

from datetime import UTC, date, datetime

import polars as pl
import pytest

from msdmt.data.game import Game
from msdmt.data.reading.times import Clock
from msdmt.data.reading.values import BadValue
from msdmt.errors import InputError
from tests.data.games import EVENTS, FRIENDS, PAYMENTS, PORTRAIT, at, day, read, steady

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
    *("2021-07-19 17:05:00 GMT+3", "2021-07-19 14:05:00 +0000 UTC", "2021-07-19t14:05:00z"),
    *("2021-07-19 16:05:00 +02:00 UTC", "2021.07.19 14:05:00,0", "19. 7. 2021 14:05"),
    *("20210719 140500", "2021-07-19 14:04:60"),
    *(MOMENT, MOMENT.replace(tzinfo=None)),
]


def instants(*values, format=None, **game):
    column = pl.Series("'ts'", values)
    return (
        Clock(Game(events=EVENTS, **game), format, lambda: [column.to_frame().lazy()])
        .instants(column)
        .to_list()
    )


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


@pytest.mark.parametrize("zone", ["", "Z", "+00:00", " GMT"])
@pytest.mark.parametrize("most", [3, 6, 7])
def test_fractions_may_drop_their_last_zeros(zone, most):
    fractions = ["", *(f".{'1234560'[:digits]}" for digits in range(1, most + 1))]
    times = instants(*(f"2021-07-19T14:05:00{each}{zone}" for each in fractions))
    assert [(each - MOMENT).total_seconds() for each in times] == [float(f or 0) for f in fractions]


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
        (["March 2021"], "'March 2021'"),
        (["24 01 05"], "`time_format`"),
        (["240105 10:00"], "`time_format`"),
        (["14:05"], "'14:05'"),
        (["Wed 03/04/2021"], "`time_format`"),
        (["24/01/05 10:00:00"], "year first.*`time_format`"),
        ([f"24/01/{n:02} 10:00" for n in range(1, 32)], "year first.*`time_format`"),
        (["23.12.30", "23.12.31", "24.01.01", "70.01.01"], "year first.*`time_format`"),
        (["2021-03-01 10:00:00"] * 50 + ["44256.5"], "'44256.5'.*`time_format: excel`"),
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


@pytest.mark.parametrize("pattern", ["%d/%m/%y", "%m/%d/%y", "%d-%m-%y"])
def test_two_digit_years_that_come_last(pattern):
    days = [at(number, 0) for number in range(1, 40)]
    assert instants(*(f"{each:{pattern}}" for each in days)) == days


def test_a_spreadsheet_may_have_converted_only_some_dates():
    assert instants("44256.5", "2021-03-02 12:00", format="excel") == [at(1), at(2)]


def test_epochs_that_count_local_time():
    local = SECONDS + 9 * 3600
    for value in (local, str(local), local * 1000):
        assert instants(value, format="epoch_local", timezone="Asia/Tokyo") == [MOMENT]


def test_clock_changes_in_any_spelling():
    usual = instants("2021-03-28 02:30:00", "2021-10-31 02:30:00", timezone="Europe/Berlin")
    assert instants("28.03.2021 02:30", "31.10.2021 02:30", timezone="Europe/Berlin") == usual


@pytest.mark.parametrize("number", [44256.5, 17, 210301])
@pytest.mark.parametrize(
    "table",
    [
        {"events": {"path": "x"}},
        {"payments": PAYMENTS | {"path": "x"}},
        {"portrait": PORTRAIT | {"path": "x", "day": "ts"}},
        {"relations": {"friend": FRIENDS | {"path": "x"}}},
    ],
    ids=lambda table: next(iter(table)),
)
def test_numbers_too_small_for_epochs_are_refused_in_any_table(tmp_path, table, number):
    files = {"events": steady(), "x": f"uid,ts,price,a,b\na,{number},1,a,b\n"}
    with pytest.raises(InputError, match=r"x: column 'ts'.*time_format: excel"):
        read(tmp_path, files, **table)


def test_a_file_of_wrong_clocks_is_no_spreadsheet(tmp_path):
    files = {"events1": "uid,ts\na,12\nb,40000\nc,80000\n", "events2": steady()}
    assert read(tmp_path, files).first_day == day(1)
