"""Each example game.yaml, on a small export in its source's form."""

import gzip
import io
import json
import zipfile

import polars as pl
import pytest

from msdmt.data.game import load_game
from msdmt.data.labels import labels_at
from msdmt.data.reading import check_files, read_logs
from msdmt.data.reading.tables import Reader
from msdmt.errors import InputError
from msdmt.settings import CONFIGS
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


def amplitude_zip(records):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("1/1_0#0.json.gz", gzip.compress(lines(records[:5]).encode()))
        archive.writestr("1/1_1#0.json.gz", gzip.compress(lines(records[5:]).encode()))
    return {"amplitude/export.zip": buffer.getvalue()}


def example(folder, source, files, *edits):
    game = write_game(folder, files)
    text = (CONFIGS / "examples" / f"{source}.yaml").read_text()
    for old, new in edits:
        text = text.replace(old, new)
    game.write_text(text)
    check_files(load_game(game))
    return game


# After player 2 has stopped, their device and the servers go on logging.
GA4 = [ga4(*row) for row in ROWS]
GA4 += [ga4(2, at(10), None, name) for name in ("notification_receive", "session_start")]
AMPLITUDE = [amplitude(*row) for row in ROWS] + [
    amplitude(2, at(10), None) | {"event_type": "session_start"},
    amplitude(2, at(11), None) | {"event_type": "Push sent", "session_id": -1},
]
MIXPANEL = [mixpanel(*row) for row in ROWS + ROWS[-3:]]
MIXPANEL += [mixpanel(2, at(10), None) | {"event": "$ae_session"}]
AGAIN = {f"ga4/events_{kind}_3.json": lines(GA4[-3:]) for kind in ("intraday", "fresh")}
EXPORTS = [
    ("ga4", {"ga4/events_1.json": lines(GA4[:5]), "ga4/events_2.json": lines(GA4[5:]), **AGAIN}),
    ("ga4", {"ga4/events_1.parquet": pl.read_ndjson(lines(GA4).encode())}),
    ("amplitude", {"amplitude/1/1_0#0.json.gz": gzip.compress(lines(AMPLITUDE).encode())}),
    ("amplitude", amplitude_zip(AMPLITUDE)),
    ("mixpanel", {"mixpanel/march.jsonl": lines(MIXPANEL)}),
]


@pytest.mark.parametrize(("source", "files"), EXPORTS, ids=[next(iter(f)) for _, f in EXPORTS])
def test_example(tmp_path, source, files):
    logs = read_logs(example(tmp_path, source, files))
    assert labels_at(logs, CUTOFF).rows() == [("1", False, 4.99), ("2", True, 0)]
    assert logs.until == day(16 if source == "ga4" else 19)
    if logs.game.events.session:
        events = events_of(logs)
        assert events["session"].to_list() == [str(each.day) for each in events["day"]]


@pytest.mark.parametrize(
    ("purchases", "paid"),
    [
        ([{"$price": 2}], 2),
        ([{"$price": 2, "$quantity": 3}, {"$price": 1}], 7),
        ([{"$revenue": 5, "$price": 2, "$quantity": 3}, {"$revenue": -1}], 4),
        ([{"$revenue": 1000, "$currency": "JPY"}, {"$price": 2}], 9),
    ],
)
def test_amplitude_revenue(tmp_path, purchases, paid):
    records = [amplitude(*row) for row in PLAY] + [
        amplitude(1, at(9, hour), None) | {"event_type": "Buy", "event_properties": properties}
        for hour, properties in enumerate(purchases)
    ]
    game = example(tmp_path, "amplitude", amplitude_zip(records), ("USD: 1", "USD: 1, JPY: 0.007"))
    assert labels_at(read_logs(game), CUTOFF)["payment"].to_list() == [paid, 0]


def test_amplitude_yen_need_a_rate(tmp_path):
    yen = amplitude(1, at(9, 1), 1) | {"event_properties": {"$revenue": 500, "$currency": "JPY"}}
    files = amplitude_zip([*(amplitude(*row) for row in PLAY), yen])
    with pytest.raises(InputError, match=r"'JPY'.*payments\.rates"):
        read_logs(example(tmp_path, "amplitude", files))


def test_an_old_mixpanel_project_is_shifted_once(tmp_path):
    files = {"mixpanel/march.jsonl": lines([mixpanel(1, at(2, 20), 4.99)])}
    edits = ("timezone: UTC", "timezone: Asia/Tokyo"), ("&times null", "&times epoch_local")
    game = load_game(example(tmp_path, "mixpanel", files, *edits))
    for key in ("events", "payments"):
        assert pl.concat(Reader(game, key))["time"].to_list() == [at(2, 11)]


def signed_in(source, record):
    if source == "mixpanel":
        return record | {"properties": record["properties"] | {"$device_id": 2, "$user_id": "ann"}}
    return record | {"user_id": "ann"}


@pytest.mark.parametrize("make", [ga4, amplitude, mixpanel])
def test_aliases_pair_an_anonymous_id_with_its_account(tmp_path, make):
    source = make.__name__
    records = [make(*row) for row in ROWS] + [signed_in(source, make(2, at(9), None))]
    game = load_game(example(tmp_path, source, {f"{source}/events_1.jsonl": lines(records)}))
    assert read_logs(game).daily.collect()["player"].unique().sort().to_list() == ["1", "ann"]


def test_mixpanel_marks_an_anonymous_id_with_a_prefix(tmp_path):
    records = [mixpanel(*row) for row in ROWS] + [mixpanel("$device:2", at(7, 1), None)]
    records.append(signed_in("mixpanel", mixpanel("ann", at(9), None)))
    logs = read_logs(example(tmp_path, "mixpanel", {"mixpanel/march.jsonl": lines(records)}))
    assert labels_at(logs, CUTOFF).rows() == [("1", False, 4.99), ("ann", False, 0)]
