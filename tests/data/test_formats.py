"""A file as people save it reads as the clean one, or is refused with the cause."""

import base64
import bz2
import gzip
import io
import json
import lzma
import uuid
import zipfile

import cramjam
import fastavro
import polars as pl
import pytest
import xlsxwriter

from msdmt.data.game import load_game
from msdmt.data.reading import check_files, formats, read_logs, tables
from msdmt.data.reading.tables import Reader
from msdmt.errors import InputError
from tests.data.games import EVENTS, PAYMENTS, PORTRAIT, at, day, events_of, noted, read, write_game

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


def parquet(frame=FRAME):
    frame.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def parquet_in_an_offset_zone():
    """Polars writes no such zone, so a name of the same length is swapped in the schema."""
    content = parquet(FRAME.with_columns(pl.col("ts").dt.convert_time_zone("Israel"), seen="ts"))
    schema = pl.read_parquet_metadata(io.BytesIO(content))["ARROW:schema"].encode()
    swapped = base64.b64decode(schema).replace(b"Israel", b"+05:30")
    return content.replace(schema, base64.b64encode(swapped))


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    options = {"remove_timezone": True, "default_date_format": "dd/mm/yy hh:mm"}
    with xlsxwriter.Workbook(buffer := io.BytesIO(), options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return buffer.getvalue()


def avro(codec):
    kinds = {"uid": "string", "ts": {"type": "long", "logicalType": "timestamp-millis"}}
    kinds |= {"name": "bytes", "price": ["null", "double"], "x": {"type": "map", "values": "int"}}
    fields = [{"name": name, "type": kind} for name, kind in kinds.items()]
    rows = [row | {"name": row["name"].encode(), "x": {"a": 1}} for row in FRAME.to_dicts()]
    schema = {"type": "record", "name": "event", "fields": fields}
    fastavro.writer(buffer := io.BytesIO(), schema, rows, codec=codec)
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
    "commas in another column's name": SEMICOLONS.replace("price", "price;a, b, c, d, e, f"),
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
    "Parquet in zone +05:30": parquet_in_an_offset_zone(),
    "text as binary": FRAME.cast(pl.String).cast(pl.Binary),
    "every cell in quotes": FRAME.write_csv(quote_style="always", separator="|"),
    "zstd": bytes(cramjam.zstd.compress(CLEAN.encode())),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(
        {
            "1/": "",
            "1/a.json.gz": gzip.compress(FRAME[:1].write_ndjson().encode()),
            "b.parquet": parquet(FRAME[1:]),
            "__MACOSX/._b.parquet": b"\0\5\26\7",
            ".DS_Store": b"\0\0\0\1",
        }
    ),
    "xlsx": workbook(
        notes=[["Exported today"]],
        march=[["Orders"], [], FRAME.columns, ROWS[0]],
        more=[FRAME.columns, ROWS[1]],
        empty=[],
    ),
    "Avro": avro("null"),
    "Avro with Snappy": avro("snappy"),
    "a JSON array": FRAME.write_json(),
    "an indented JSON array": json.dumps(FRAME.to_dicts(), default=str, indent=2).encode("utf-16"),
    "indented JSON objects": "".join(
        json.dumps(r, default=str, indent=2) for r in FRAME.to_dicts()
    ),
}


def shop(folder, files, **payments):
    keys = {"events": {"event": "name"}, "payments": PAYMENTS | {"path": "events*"} | payments}
    check_files(game := load_game(write_game(folder, files, until=day(3), **keys)))
    return read_logs(game)


def reader_of(folder, files, key="events", **game):
    return Reader(load_game(write_game(folder, files, **game)), key)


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


def test_plain_text_is_not_noted_as_another_encoding(tmp_path):
    reader = reader_of(tmp_path, {"events": "uid,ts\na,2021-03-01\n"})
    assert len(pl.concat(reader)) == 1
    assert not any(reader.tally.values())


def test_an_accent_far_into_a_file_settles_its_encoding(tmp_path):
    padding = f"a,2021-03-01,{'x' * 100},1\n" * 11_000
    logs = shop(tmp_path, {"events": (HEADER + padding + "".join(BODY)).encode("cp1252")})
    assert set(events_of(logs)["player"]) == {"a", "José", "Müller"}
    assert noted(logs.notes, "read as cp125", "set `encoding`")


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1251", ["Юля", "Игрок", "Дмитрий"]),
        ("cp1250", ["Łukasz", "Dvořák", "Małgorzata"]),
        ("cp1252", ["Muñoz", "Søren", "Hélène"]),
        ("cp1252", ["Hélène", "Inês", "Mañana"]),
        ("cp1252", ["città", "più", "château"]),
        ("cp1252", ["a", "b", "4.99€"]),
        ("big5", ["玩家", "陳小明", "遊戲達人"]),
        ("gbk", ["玩家", "陈小明", "游戏达人"]),
        ("cp932", ["たろう", "プレイヤー", "山田"]),
        ("cp949", ["민수", "플레이어", "김지영"]),
        ("utf-8", ["~{ab~}", "x+AGE-y", "é"]),
    ],
)
def test_encodings_are_recognised(tmp_path, encoding, names):
    content = "uid,ts\n" + "".join(f"{name},2021-03-01\n" for name in ["a"] * 30_000 + names)
    rows = pl.concat(reader_of(tmp_path, {"events": content.encode(encoding)}))
    assert rows["player"][-3:].to_list() == names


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
        (CLEAN.replace("4.99", "4,99"), "'99', so a row has more cells than the header"),
        (CLEAN.replace("4.99", "free"), "column 'price' holds 'free'"),
        (CLEAN.replace("4.99", "inf"), "column 'price' holds 'inf'"),
        (CLEAN.replace("1234.5", '"1,234"').replace("4.99", "5"), "'1,234'.*Set `decimal`"),
        (SEMICOLONS.replace(",50", "").replace("4,99", "5"), r"'1\.234'.*Set `decimal`"),
        (CLEAN.replace("4.99", '"4,99"'), "'1234.5' and '4,99'.*decimal mark"),
        (CLEAN.replace("name", "uid"), "several columns are named 'uid'"),
        (CLEAN.replace("café", '"café'), "line 3 is cut short or has a stray quote"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short or malformed"),
        (gzip.compress(CLEAN.encode())[:12] + b"\xff" * 60, "cut short or malformed"),
        (parquet()[:-30], "cut short or malformed"),
        (FRAME.write_ndjson()[:-9], "cut short or malformed"),
        (FRAME.write_json()[:-9], "cut short or malformed"),
        *((FORMS[form][:-9], "cut short or malformed") for form in ("zip", "zstd", "xz", "Avro")),
        (b"\xd0\xcf\x11\xe0", "Save it as xlsx or CSV"),
        (b"BZh9" + b"\xff" * 60, "cut short or malformed"),
        (CLEAN.encode() + b"\x81\x00\x01" * 99, "`encoding`"),
        (zipped({"a.csv": CLEAN, "b.csv": "uid,when\n"}), r"/b\.csv: there is no column 'ts'"),
        (zipped({"a": parquet(), "_delta_log/0.json": "{}"}), "Delta table"),
        (workbook(a=[FRAME.columns, (2**60 + 1, *ROWS[0][1:])]), "Export the ids as text"),
        ('{"a":' * 5000 + "1" + "}" * 5000, "nested too deeply"),
        ("[" * 5000 + "]" * 5000, "nested too deeply"),
        (FRAME.write_ndjson() * 600 + '{"a":' * 5000 + "1" + "}" * 5000, "nested too deeply"),
        (HEADER, "gives no events"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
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
        ({"where": {"name": "LOGIN"}, "exclude": {"real": "false"}}, "a", "3 of 4 rows do not"),
        ({"exclude": {"name": ["Push", "FIGHT"]}}, "ad", "2 of 4 rows match `exclude`"),
    ]:
        logs = read(tmp_path, files, events={"event": "name"} | rule, until=day(2))
        assert "".join(events_of(logs)["player"]) == players
        assert noted(logs.notes, words)


def chat(separator, texts, order=("uid", "ts", "text")):
    rows = [
        {"uid": f"p{n}", "ts": "2021-03-01 09:00", "text": text} for n, text in enumerate(texts)
    ]
    return "".join(
        separator.join(row[c] for c in order) + "\n" for row in [{c: c for c in order}, *rows]
    )


ORDERS = [("uid", "ts", "text"), ("text", "uid", "ts"), ("ts", "text", "uid")]


@pytest.mark.parametrize("order", ORDERS, ids="-".join)
@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize(
    "texts",
    [['"gg', "-", 'wp"', "-"], ['"gg', 'wp"'], ['5" disk', "-"], ['"hi" all', "-"], ["-", '"gg']],
    ids=" ".join,
)
def test_a_stray_quote_loses_no_row(tmp_path, texts, separator, order):
    files = {"events": chat(separator, texts, order)}
    reader = reader_of(tmp_path, files, events={"event": "text"})
    assert pl.concat(reader)["event"].to_list() == texts
    assert noted(reader.tally, "stray quotes")


@pytest.mark.parametrize("order", ORDERS, ids="-".join)
def test_cells_may_span_lines_but_not_beside_a_stray_quote(tmp_path, order):
    texts = ['"hello\nwell, well, well\n\nsaid ""bye"""', '"a, b"', r'"a \"b\""']
    rows = pl.concat(
        reader_of(tmp_path, {"events": chat(",", texts, order)}, events={"event": "text"})
    )
    assert rows["player"].to_list() == ["p0", "p1", "p2"]
    assert rows["event"][0] == 'hello\nwell, well, well\n\nsaid "bye"'
    with pytest.raises(InputError, match=r'line 8 .* stray quote: .*"gg'):
        list(reader_of(tmp_path, {"events": chat(",", [*texts, '"gg', "-", 'wp"'], order)}))


def test_a_stray_quote_among_short_rows_is_refused(tmp_path):
    content = chat(",", ['"gg', "-", "-", 'wp"']).replace("text", "text,unused")
    with pytest.raises(InputError, match=r"line 2 .* stray quote"):
        read(tmp_path, {"events": content})


def test_numbers_after_a_cell_of_two_lines_are_no_row(tmp_path):
    content = 'uid,ts,text,end\na,2021-03-01,"hi, you\nthere",2021-03-02\n'
    assert pl.concat(reader_of(tmp_path, {"events": content})).rows() == [("a", at(1, 0))]


def test_a_row_that_ends_like_the_header_is_kept(tmp_path):
    ties = {"f": {"path": "ties", "source": "a", "target": "b", "fixed": True}}
    files = {"ties": "a,b\nanna,bob\na,b\n"}
    rows = pl.concat(reader_of(tmp_path, files, "relations.f", relations=ties))
    assert rows.rows() == [("anna", "bob")]


def prices(*values):
    return "uid\tts\tprice\n" + "".join(f"a\t2021-03-01\t{value}\n" for value in values)


@pytest.mark.parametrize(
    "files",
    [
        {"pay": prices("0.991", "4.991", "4,991")},
        {"pay": prices(*["4.99"] * 9, "4,99")},
        {"pay1": prices("4,99"), "pay2": prices("4.99")},
        {"pay1": prices("4.991"), "pay2": prices("0,991")},
        {"pay1": prices("0,991"), "pay2": prices("4.991")},
    ],
)
@pytest.mark.parametrize("key", ["payments", "portrait"])
def test_a_table_has_one_decimal_mark(tmp_path, monkeypatch, files, key):
    monkeypatch.setattr(tables, "BATCH_CELLS", 12)
    table = PAYMENTS if key == "payments" else PORTRAIT | {"path": "pay*", "day": "ts"}
    with pytest.raises(InputError, match=r"differ in their decimal mark.*`decimal`"):
        read(tmp_path, files | {"events": CLEAN}, **{key: table})


def test_currencies_in_different_files_need_rates(tmp_path):
    files = {f"events{c}": f"uid,ts,name,price,in\na,2021-03-01,x,5,{c}\n" for c in ("USD", "JPY")}
    with pytest.raises(InputError, match=r"'JPY' and 'USD'.*payments\.rates"):
        shop(tmp_path, files, currency="in")


def test_an_earlier_file_settles_the_decimal_mark(tmp_path):
    files = {"events": CLEAN, "pay1": prices("4.99"), "pay2": prices("1,234")}
    reader = reader_of(tmp_path, files, "payments", payments=PAYMENTS)
    assert pl.concat(reader)["amount"].to_list() == [4.99, 1234]


@pytest.mark.parametrize(
    "common", [{"gold_price": 7}, {"item": {"price": 7}}, {"order": [], "kind": "price"}]
)
def test_a_rare_field_is_found_beside_its_like(tmp_path, common):
    plain = {"uid": "a", "ts": "2021-03-01", "name": "look"}
    rare = plain | {"name": "Buy", "order": {"Price": 2.5}, "currency": "JPY"}
    files = {"events": "\n".join(map(json.dumps, [plain | common] * 1200 + [rare]))}
    table = EVENTS | {"amount": "order.price", "where": {"name": "buy"}}
    [(rows, others)] = reader_of(tmp_path, files, "payments", payments=table).batches(others=True)
    assert rows["amount"].to_list() == [2.5]
    assert others["currency"].to_list() == ["JPY"]


def test_a_named_field_may_be_an_object_in_other_rows(tmp_path):
    rows = [{"name": "look", "price": {"gold": 7}}, {"name": "buy", "price": 2.5}]
    files = {"events": "\n".join(json.dumps({"uid": "a", "ts": 20210301} | row) for row in rows)}
    assert shop(tmp_path, files, where={"name": "buy"}).payments["amount"].to_list() == [2.5]


def test_a_rare_portrait_field_is_a_feature(tmp_path):
    rows = [{"uid": uid, "ds": "2021-03-01"} for uid in ["José", *range(1200)]]
    files = {
        "events": CLEAN,
        "daily": "\n".join(map(json.dumps, [*rows, rows[0] | {"uid": "x", "vip": 3}])),
    }
    logs = read(tmp_path, files, portrait=PORTRAIT, until=day(3))
    assert logs.portrait.drop_nulls().select("player", "vip").collect().rows() == [("x", 3)]


def test_an_object_with_ids_for_keys_gives_few_fields(tmp_path):
    rows = [{"uid": "a", "ts": 20210301, "bag": {f"item{n}": n}} for n in range(900)]
    files = {"events": "\n".join(map(json.dumps, rows))}
    [(rows, others)] = reader_of(tmp_path, files, events={"event": "bag.item899"}).batches(True)
    assert (rows["event"].drop_nulls().to_list(), len(others)) == (["899"], 200)


def test_true_binary_ids_are_hex(tmp_path):
    ids = [uuid.UUID(int=2**127 + 1), uuid.UUID(int=1)]
    files = {f"events{id}": pl.DataFrame({"uid": [id.bytes], "ts": day(1)}) for id in ids}
    assert set(pl.concat(reader_of(tmp_path, files))["player"]) == {id.hex for id in ids}


def test_a_workbook_date_is_a_bare_date(tmp_path):
    files = {"events": workbook(a=[("uid", "ts"), ("1234567890123456789", day(2))])}
    rows = pl.concat(reader_of(tmp_path, files, day_start="08:00"))
    assert rows.rows() == [("1234567890123456789", at(2, 8))]


def test_each_member_of_an_archive_is_a_part(tmp_path):
    members = {f"ts=2021-03-0{n}/a.csv": "uid\na\n" for n in (2, 1)}
    reader = reader_of(tmp_path, {"events.zip": zipped(members)})
    seen = [(reader.parts[-1].split("events.zip/")[1], rows["time"][0]) for rows in reader]
    assert seen == [("ts=2021-03-01/a.csv", at(1, 0)), ("ts=2021-03-02/a.csv", at(2, 0))]


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        lambda text: zipped({"a": text}),
        lambda text: zipped({"a": bz2.compress(text)}),
    ],
)
def test_a_decompression_bomb_is_refused(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(formats, "FREE_BYTES", 1000)
    with pytest.raises(InputError, match="over 200 times its size"):
        read(tmp_path, {"events": pack(b"uid,ts\n" + b"\n" * 500_000)})


@pytest.mark.parametrize("path", ["t", "t/**/*.parquet", "t/day=1/a.parquet", "."])
@pytest.mark.parametrize(
    ("kind", "file"),
    [
        ("Delta", "_delta_log/0.json"),
        ("Hudi", ".hoodie/a"),
        ("Iceberg", "metadata/v1.metadata.json"),
    ],
)
def test_versioned_tables_are_refused(tmp_path, path, kind, file):
    with pytest.raises(InputError, match=f"/t holds a {kind} table"):
        read(tmp_path, {"t/day=1/a.parquet": FRAME, f"t/{file}": "{}"}, events={"path": path})


def test_defaults_fill_empty_cells_and_absent_columns(tmp_path):
    files = {"events1": "uid,ts,name,price,n\na,2021-03-01,x,2,3\nb,2021-03-01,x,2,\n"}
    files["events2"] = "uid,ts,name,price\nc,2021-03-01,x,5\n"
    logs = shop(tmp_path, files, quantity="n", defaults={"n": 1})
    assert logs.payments["amount"].to_list() == [6, 2, 5]
    assert noted(logs.notes, "2 of 3 rows have no quantity and take '1'")
