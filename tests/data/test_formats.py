"""A file as people save it reads as the clean one, or is refused with the cause."""

import gzip
import io
import json

import polars as pl
import pytest

from msdmt.errors import InputError
from tests.data.games import EVENTS, PAYMENTS, at, day, events_of, noted, read

ROWS = [("José", at(1, 9), "buy, now", 1234.5), ("Müller", at(2, 9), "café", 4.99)]
CLEAN = (
    "uid,ts,name,price\n"
    'José,2021-03-01 09:00:00,"buy, now",1234.5\n'
    "Müller,2021-03-02 09:00:00,café,4.99\n"
)
SEMICOLONS = (
    "uid;ts;name;price\n"
    "José;2021-03-01 09:00:00;buy, now;1.234,50\n"
    "Müller;2021-03-02 09:00:00;café;4,99\n"
)
FRAME = pl.DataFrame(ROWS, ["uid", "ts", "name", "price"], orient="row")
HEADER, *BODY = CLEAN.splitlines(keepends=True)


def parquet():
    FRAME.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "tabs": FRAME.write_csv(separator="\t"),
    "a BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR alone": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "a title": "Orders of uid, by ts\nExported today; all rows\n\n" + SEMICOLONS,
    "letter case and spaces": " UID , Ts,NAME,Price\n" + "".join(BODY),
    "a space after each comma": CLEAN.replace(",", ", ").replace(",  ", ", "),
    "a trailing separator": HEADER + "".join(BODY).replace("\n", ",\n"),
    "files joined with their headers": HEADER + BODY[0] + "\ufeff" + HEADER + BODY[1],
    "a totals row": CLEAN + "Total,,2 rows,1239.49\n",
    "money signs": CLEAN.replace("1234.5", '"$1,234.50"').replace("4.99", "$4.99"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16": FRAME.write_csv(separator="\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "JSON Lines": "\ufeff" + FRAME.write_ndjson().replace("\n", "\r\n\r\n"),
    "JSON with NaN": FRAME.write_ndjson().replace("}", ', "x": NaN}'),
    "Parquet": FRAME.cast({"price": pl.Float32, "name": pl.Categorical}),
    "gzipped Parquet": gzip.compress(parquet()),
}


def shop(folder, files, **payments):
    tables = {"events": {"event": "name"}, "payments": PAYMENTS | {"path": "events*"} | payments}
    return read(folder, files, until=day(3), **tables)


def rows_of(logs):
    events = events_of(logs).select("player", "time", "event")
    return events.with_columns(logs.payments["amount"]).rows()


@pytest.mark.parametrize("form", FORMS)
def test_as_the_clean_file(tmp_path, form):
    assert rows_of(shop(tmp_path, {"events": FORMS[form]})) == ROWS


def test_a_folder_of_mixed_and_empty_files(tmp_path):
    files = {
        "events/a.csv": HEADER + BODY[0],
        "events/deeper/b.parquet": FRAME[1:].select("price", "name", "ts", "uid"),
        "events/header-only.csv": HEADER,
        "events/empty.json": "",
        "events/_SUCCESS": "done",
    }
    assert rows_of(shop(tmp_path, files)) == ROWS


def test_partition_folders_are_columns(tmp_path):
    files = {f"events/ts=2021-03-0{n}/part.csv": "uid\na\n" for n in (1, 2)}
    assert events_of(read(tmp_path, files, until=day(3)))["day"].to_list() == [day(1), day(2)]


def test_an_accent_far_into_a_file_settles_its_encoding(tmp_path):
    padding = f"a,2021-03-01,{'x' * 100},1\n" * 11_000
    logs = shop(tmp_path, {"events": (HEADER + padding + "".join(BODY)).encode("cp1252")})
    assert set(events_of(logs)["player"]) == {"a", "José", "Müller"}
    assert noted(logs.notes, "read as cp1252")


def test_nan_is_no_value_anywhere_in_a_long_json_file(tmp_path):
    line = '{"uid": "a", "ts": "%s", "x":NaN, "name": "\\": NaN", "y": NaN}\n'
    content = line % at(1) * 30_000 + line % at(2)
    logs = read(tmp_path, {"events": content}, events={"event": "name"})
    assert events_of(logs)["event"].value_counts().rows() == [('": NaN', 30_000)]


def test_utf8_is_never_taken_for_another_encoding(tmp_path):
    files = {"events": "uid,ts\n" + "Reë Gâmâ-Suçtévô,2021-03-01\n" * 8}
    assert set(events_of(read(tmp_path, files, until=day(2)))["player"]) == {"Reë Gâmâ-Suçtévô"}


@pytest.mark.parametrize("refund", ["-4.99", "(4.99)", "4.99-", "\u22124.99", "-\uff14.99 €"])
def test_ways_to_write_a_refund(tmp_path, refund):
    assert shop(tmp_path, {"events": CLEAN.replace("4.99", refund)}).payments["amount"][1] == -4.99


def test_a_declared_encoding(tmp_path):
    files = {"events": "ts,игрок\n2021-03-01,Юля\n".encode("cp1251")}
    logs = read(tmp_path, files, events={"player": "Игрок", "encoding": "cp1251"}, until=day(2))
    assert events_of(logs)["player"].to_list() == ["Юля"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("4.99", "4,99"), "more cells than the header, such as '99'"),
        (CLEAN.replace("4.99", "free"), "column 'price' holds 'free'"),
        (CLEAN.replace("4.99", "inf"), "column 'price' holds 'inf'"),
        (CLEAN.replace("1234.5", '"1,234"').replace("4.99", "5"), "'1,234'.*Set `decimal`"),
        (SEMICOLONS.replace(",50", "").replace("4,99", "5"), r"'1\.234'.*Set `decimal`"),
        (CLEAN.replace("4.99", '"4,99"'), "'4,99', which is no finite number"),
        (CLEAN.replace("name", "uid"), "several columns are named 'uid'"),
        (CLEAN.replace("café", '"café'), "cut short or malformed"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short or malformed"),
        (gzip.compress(CLEAN.encode())[:12] + b"\xff" * 60, "cut short or malformed"),
        (parquet()[:-30], "cut short or malformed"),
        (FRAME.write_ndjson()[:-9], "not one JSON object"),
        (FRAME.write_json(), "JSON array"),
        (b"PK\x03\x04...", "Save it as CSV"),
        (HEADER, "gives no events"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_refused_with_the_file_and_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"events.*{message}"):
        shop(tmp_path, {"events": content})


def test_a_declared_decimal_mark_settles_it(tmp_path):
    content = SEMICOLONS.replace(",50", "").replace("4,99", "5")
    assert shop(tmp_path, {"events": content}, decimal=",").payments["amount"].to_list() == [
        1234,
        5,
    ]


@pytest.mark.parametrize(
    "write", [lambda frame: frame, pl.DataFrame.write_csv, pl.DataFrame.write_ndjson]
)
def test_names_are_never_patterns(tmp_path, write):
    frame = pl.DataFrame({"^a.*$": ["=1+1"], "ab": ["no"], "*": [at(1)], "a.b": ["<script>"]})
    events = {"player": "^a.*$", "time": "*", "event": "a.b", "modifiers": ["^a.*$", "ab"]}
    portrait = {"path": "events", "player": "ab", "fixed": True, "columns": ["*", "^a.*$"]}
    logs = read(tmp_path, {"events": write(frame)}, events=events, portrait=portrait, until=day(2))
    assert events_of(logs).rows() == [("=1+1", at(1), day(1), "<script>", "=1+1", "no")]
    assert logs.portrait.collect().columns == ["player", "*", "^a.*$"]


def test_ids_keep_their_spelling_and_digits(tmp_path):
    ids = ["007", "7", "9223372036854775807", "18446744073709551615", "玩家", "Игрок", "12e45"]
    files = {
        "events.csv": "uid,ts\n"
        + "".join(f"{id},2021-03-01\n" for id in [*ids, "17850.0", "", "NULL"]),
        "events.json": "".join(
            f'{{"uid": {id}, "ts": "2021-03-01"}}\n' for id in ['"007"', 7, *ids[2:4], 17850]
        ),
        "events.parquet": pl.DataFrame({"uid": [17850.0, float("nan")], "ts": day(1)}),
        "events.wide.parquet": pl.DataFrame(
            {"uid": pl.Series([2**64 - 1], dtype=pl.UInt64), "ts": day(1)}
        ),
    }
    logs = read(tmp_path, files, until=day(2))
    counts = dict(logs.daily.select("player", "events").collect().iter_rows())
    assert counts == dict(zip(ids, [2, 2, 2, 3, 1, 1, 1], strict=True)) | {"17850": 3}
    assert noted(logs.notes, "events: 3 of 18 rows have no player")


@pytest.mark.parametrize(
    "content",
    ["uid,ts\n1.23457E+18,2021-03-01\n", pl.DataFrame({"uid": [2.0**60], "ts": day(1)})],
    ids=["Excel", "float"],
)
def test_ids_that_lost_digits_are_refused(tmp_path, content):
    with pytest.raises(InputError, match="Export the ids as text"):
        read(tmp_path, {"events": content})


def test_sessions_keep_their_spelling_across_files(tmp_path):
    files = {f"events{s}": f"uid,ts,sid\na,2021-03-01,{s}\n" for s in ("7", "007", "7.0", "x")}
    logs = read(tmp_path, files, events={"session": "sid"}, until=day(2))
    assert events_of(logs)["session"].to_list() == ["007", "7", "7", "x"]


def test_a_table_that_matches_nobody_is_refused(tmp_path):
    files = {
        "events": "uid,ts\n007,2021-03-01\n008,2021-03-01\n009,2021-03-01\n",
        "pay": "uid,ts,price\n7,2021-03-01,1\n8,2021-03-01,1\n9,2021-03-01,1\n",
    }
    with pytest.raises(InputError, match=r"payments: matches nobody.*'7'.*'007'"):
        read(tmp_path, files, payments=PAYMENTS, until=day(2))


def test_nested_fields_and_rare_ones(tmp_path):
    plain = {"who": {"id": 1}, "at.utc": 1614600000, "extra": []}
    rare = plain | {"order": {"Total": {"usd": 2.5}}, "extra": {"a": 1}}
    files = {"events": "\n".join(map(json.dumps, [plain] * 1200 + [rare]))}
    events = EVENTS | {"player": "who.id", "time": "at.utc"}
    logs = read(
        tmp_path,
        files,
        events=events,
        payments=events | {"amount": "order.total.usd"},
        until=day(2),
    )
    assert logs.payments.select("player", "amount").rows() == [("1", 2.5)]
    assert noted(logs.notes, "payments: 1,200 of 1,201 rows have no amount")
    with pytest.raises(InputError, match=r"no column 'order\.eur'"):
        read(tmp_path, files, events=events, payments=events | {"amount": "order.eur"})


def test_the_user_says_which_events_are_play(tmp_path):
    rows = ["a,login,true", "b,push,True", "c,fight,FALSE", "d,,TRUE"]
    files = {"events": "uid,name,real,ts\n" + "".join(f"{row},2021-03-01\n" for row in rows)}
    for rule, players, words in [
        ({"exclude": {"name": "push"}}, "acd", "1 of 4 rows match `exclude`"),
        ({"where": {"name": ["login", "fight"]}}, "ac", "2 of 4 rows do not match `where`"),
        ({"where": {"real": True}}, "abd", "have no event name"),
    ]:
        logs = read(tmp_path, files, events={"event": "name"} | rule, until=day(2))
        assert "".join(events_of(logs)["player"]) == players
        assert noted(logs.notes, words)
