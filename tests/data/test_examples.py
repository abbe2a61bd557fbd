"""Each example game.yaml, on a small export in its source's form."""

import gzip
import json

import polars as pl
import pytest

from msdmt.data.labels import labels_at
from msdmt.data.reading import check_files, read_logs
from msdmt.settings import CONFIGS, read_yaml
from tests.data.games import at, day, events_of, write_game

CUTOFF = day(8)
# Player 1 stays and pays. Player 2 stops before the cutoff.
PLAY = [(1, at(n), None) for n in range(1, 20)] + [(2, at(n), None) for n in range(1, 8)]
ROWS = [*PLAY, (1, at(9, 13), 4.99)]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def ga4(player, time, price, name="level_up"):
    return {
        "event_timestamp": str(int(time.timestamp()) * 10**6),
        "event_name": "in_app_purchase" if price else name,
        "user_pseudo_id": f"{player}",
        "event_params": [
            {"key": "firebase_screen", "value": {"string_value": "map"}},
            {"key": "ga_session_id", "value": {"int_value": str(time.day)}},
        ],
        "device": {"category": "mobile"},
    } | ({"event_value_in_usd": price} if price else {})


def amplitude(player, time, price):
    return {
        "uuid": f"{player}-{time}",
        "amplitude_id": player,
        "event_time": f"{time:%Y-%m-%d %H:%M:%S.%f}",
        "event_type": "revenue_amount" if price else "level_up",
        "session_id": time.day,
        "event_properties": {"$revenue": price} if price else {},
    }


def mixpanel(player, time, price):
    properties = {"time": int(time.timestamp()), "distinct_id": f"{player}"}
    properties |= {"$insert_id": f"{player}-{time}"} | ({"amount": price} if price else {})
    return {"event": "Purchase" if price else "level_up", "properties": properties}


GA4 = [ga4(*row) for row in ROWS] + [ga4(2, at(10), None, "notification_receive")]
EXPORTS = [
    ("ga4", {"ga4/events_1.json": lines(GA4[:5]), "ga4/events_2.json": lines(GA4[5:])}),
    ("ga4", {"ga4/events_1.parquet": pl.read_ndjson(lines(GA4).encode())}),
    (
        "amplitude",
        {
            "amplitude/1/1_0#0.json.gz": gzip.compress(
                lines(amplitude(*row) for row in ROWS).encode()
            )
        },
    ),
    ("mixpanel", {"mixpanel/march.jsonl": lines(mixpanel(*row) for row in ROWS + ROWS[-3:])}),
]


@pytest.mark.parametrize(("source", "files"), EXPORTS, ids=[next(iter(f)) for _, f in EXPORTS])
def test_example(tmp_path, source, files):
    game = write_game(tmp_path, files, **read_yaml(CONFIGS / "examples" / f"{source}.yaml"))
    check_files(game)
    logs = read_logs(game)
    assert labels_at(logs, CUTOFF).rows() == [("1", False, 4.99), ("2", True, 0)]
    assert logs.until == day(16 if source == "ga4" else 19)
    if logs.game.events.session:
        events = events_of(logs)
        assert events["session"].to_list() == [str(each.day) for each in events["day"]]
