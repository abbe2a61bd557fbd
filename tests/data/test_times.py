from datetime import UTC, date, datetime

import polars as pl
import pytest

from msdmt.data.caveats import warnings_at
from msdmt.data.cutoffs import labelled_cutoff, scoring_cutoff, usable_cutoffs
from msdmt.data.labels import labels_at
from msdmt.data.reading import read_logs
from msdmt.errors import InputError
from tests.data.games import at, day, events_of, noted, read, steady, table, write_game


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
