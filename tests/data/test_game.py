from datetime import time

import pytest

from msdmt.data.game import Game, load_game
from msdmt.data.reading import check_files, input_files
from msdmt.errors import InputError
from tests.data.games import FULL, random_tables, steady, write_game

MINIMAL = "events: {path: e.csv, player: uid, time: ts}\n"


def load(folder, text, name="game.yaml"):
    (folder / name).write_text(MINIMAL + text)
    return load_game(folder / name)


def test_defaults_and_absolute_paths(tmp_path):
    game = load(tmp_path, "")
    assert (game.name, game.timezone, game.day_start) == (tmp_path.name, "UTC", time(0))
    assert game.windows.model_dump() == {"observe": 7, "cohort": 3, "label": 7, "social": 180}
    assert game.events.path == str(tmp_path / "e.csv")
    assert load(tmp_path, "", "racer.yaml").name == "racer"
    assert load_game(tmp_path) == game == Game.model_validate_json(game.model_dump_json())


@pytest.mark.parametrize("written", ["10:00", '"10:00"', "10:00:00"])
def test_day_start_is_a_time_of_day_even_unquoted(tmp_path, written):
    assert load(tmp_path, f"day_start: {written}").day_start == time(10)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("day_start: 600", 'like "08:00"'),
        ("timezone: Tokyo", "Asia/Tokyo"),
        ("timezone: ../x", "unknown zone"),
        ("window: {}", "Did you mean 'windows'"),
        ("windows: {label: 0}", "windows.label"),
        ("format_version: 2", "format_version"),
        ("relations: {f: {path: f, source: a, target: b}}", "fixed: true"),
        ("relations: {f: {path: f, source: a, group: b, time: t}}", "either `source`"),
        ("portrait: {path: f, player: a}", "fixed: true"),
        ("portrait: {path: f, player: a, day: d, time_format: DD/MM}", "epoch_s"),
        ("portrait: {path: f, player: a, day: d, encoding: ebdic}", "unknown encoding"),
        ("payments: {path: f, player: a, time: t, amount: x, rates: {USD: 1}}", "`currency`"),
        ("portrait: {path: f, player: a, day: d, defaults: {b: 1}}", "`defaults` has 'b'"),
    ],
)
def test_mistakes_are_explained(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


@pytest.mark.parametrize(
    "path",
    [
        "s3://key:hunter2@bucket/events",
        "postgresql+psycopg://user:hunter2@db/game",
        "jdbc:mysql://db/game?password=hunter2",
        "host=db password=hunter2",
        "user:hunter2@db/game",
    ],
)
def test_a_url_is_refused_and_never_shown(tmp_path, path):
    for table in (f'{{path: "{path}", player: a, day: d}}', f'"{path}"'):
        with pytest.raises(InputError, match=r"portrait: `path`.*not a URL") as refusal:
            load(tmp_path, f"portrait: {table}")
        assert "hunter2" not in str(refusal.value)
    with pytest.raises(ValueError, match="not a URL") as refusal:
        Game(events={"path": path})
    assert "hunter2" not in str(refusal.value)


def test_check_files_names_the_missing_file_or_column(tmp_path):
    with pytest.raises(InputError, match=r"no file matches .*events\.path"):
        check_files(load_game(write_game(tmp_path, {})))
    with pytest.raises(InputError, match=r"events\.csv: there is no column 'uid'.*mean 'uuid'"):
        check_files(load_game(write_game(tmp_path, {"events.csv": "uuid,ts\na,1\n"})))
    with pytest.raises(InputError, match=r"no column 'ts'.*uid, when"):
        check_files(load_game(write_game(tmp_path, {"events.json": '{"uid": 1, "when": 2}\n'})))


def test_input_files_sees_every_table_and_new_files(tmp_path):
    (odd := tmp_path / "exports [2021]").mkdir()
    game = write_game(odd, random_tables(0), **FULL)
    check_files(load_game(game))
    assert [p.name for p in input_files(load_game(game))] == [
        "daily",
        "events",
        "friends",
        "guilds",
        "pay",
    ]
    steady().write_parquet(game.parent / "events-late")
    assert game.parent / "events-late" in input_files(load_game(game))
