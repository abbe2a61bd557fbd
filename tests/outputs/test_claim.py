"""Only our own files are replaced, and only by the same game."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from flows.options.common import CheckOptions
from flows.options.forecast import ScoreOptions
from flows.options.profile import ProfileOptions
from msdmt.data.game import load_game
from msdmt.data.reading import read_logs
from msdmt.errors import InputError
from msdmt.forecast.model import store
from msdmt.forecast.model.card import Card, Shape
from msdmt.outputs.claim import Claim
from msdmt.outputs.owner import Owner
from msdmt.outputs.record import RECORD
from msdmt.profiles.pipeline import profile
from msdmt.report.profile.files import write_profiles
from msdmt.simulate.generate import simulate
from msdmt.simulate.world import load_world

FILES = ["history/2024-01-01.parquet", "scores.csv", "results.csv"]
OURS = Owner(name="ours")


def put(out, owner=OURS, text="new"):
    with TemporaryDirectory() as scratch, Claim(out, [owner], FILES).delivery() as delivery:
        Path(scratch, "file").write_text(text)
        delivery.put(dict.fromkeys(FILES, Path(scratch, "file")))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def export(folder, more="", events="player: who, time: at"):
    folder.mkdir(parents=True)
    rows = [f"p{n},2024-03-{day:02} 12:00" for n in range(9) for day in range(1, 20)]
    (folder / "events.csv").write_text("\n".join(["who,at", *rows]))
    (folder / "game.yaml").write_text(f"events: {{path: events.csv, {events}}}\n{more}")
    return folder / "game.yaml"


def owner(file):
    return Owner.of(load_game(file))


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("change", ["edited", "link", "broken link", "folder"])
def test_a_file_that_is_no_longer_ours_stays(tmp_path, name, change):
    out = tmp_path / "out"
    put(out, text="old")
    path = out / name
    path.rename(tmp_path / "moved")
    if change == "edited":
        path.write_text("mine")
    elif change == "folder":
        path.mkdir()
    else:
        path.symlink_to(tmp_path / ("moved" if change == "link" else "nowhere"))
    before = contents(tmp_path)
    for attempt in (Claim(out, [OURS], FILES).check, lambda: put(out)):
        with pytest.raises(InputError, match=f"{name} is in the way"):
            attempt()
    assert contents(tmp_path) == before


def test_the_user_s_own_history_is_not_replaced(tmp_path):
    (tmp_path / "history").mkdir()
    (tmp_path / FILES[0]).write_text("mine")
    with pytest.raises(InputError, match="did not write it"):
        ScoreOptions(game="act", model="m", cutoff="2024-01-01").claim(tmp_path).check()


def test_games_with_one_default_name_are_told_apart(tmp_path):
    first, second = (export(tmp_path / name / "export") for name in "ab")
    out = tmp_path / "out"
    write_profiles(profile(read_logs(first)), out)
    before = contents(out)
    with pytest.raises(InputError, match=r"`name` in game\.yaml settles it"):
        write_profiles(profile(read_logs(second)), out)
    with pytest.raises(InputError, match="holds the profiles of 'export'"):
        ProfileOptions(game=str(second), out=out).check()
    assert contents(out) == before
    ProfileOptions(game=str(first), out=out).check()
    assert (out / "saved-profiles/members.json").stat().st_mode & 0o777 == 0o600


def test_a_model_is_replaced_by_its_own_game_alone(tmp_path):
    def save(file):
        card = Card.model_construct(game="export", shape=Shape.of(load_game(file)))
        store.write_files(tmp_path / "model", {"card.json": card.model_dump_json().encode()})

    first, second = (export(tmp_path / name / "export") for name in "ab")
    save(first)
    save(first)
    with pytest.raises(InputError, match="holds the model of 'export'"):
        save(second)


def test_a_game_stays_the_same_when_it_moves_or_is_named(tmp_path):
    put(tmp_path / "here/out", owner(export(tmp_path / "here/export")))
    shutil.copytree(tmp_path / "here", tmp_path / "there")
    moved = owner(tmp_path / "there/export")
    put(tmp_path / "there/out", moved)
    out = (tmp_path / "there/out").rename(tmp_path / "alone")
    put(out, moved)
    for day in ("monday", "tuesday"):
        put(out, owner(export(tmp_path / day, "name: export")), day)
    assert (out / "scores.csv").read_text() == "tuesday"


def test_only_a_report_s_default_folder_is_shared_by_games(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page").write_text("report")
    for out in ("results/check", "kept"):
        with CheckOptions(game="act").claim(tmp_path / out).delivery() as delivery:
            delivery.put({"report.html": tmp_path / "page"})
    CheckOptions(game="ccg", out="results/check").check()
    with pytest.raises(InputError, match="holds the results of 'act'"):
        CheckOptions(game="ccg", out="kept").check()


def test_a_run_killed_at_any_step_leaves_a_folder_that_is_ours(tmp_path, monkeypatch):
    out, copies, replace = tmp_path / "out", [], Path.replace

    def copy_first(*arguments):
        copies.append(shutil.copytree(out, tmp_path / str(len(copies))))
        return replace(*arguments)

    monkeypatch.setattr(Path, "replace", copy_first)
    put(out, text="first")
    put(out, text="second")
    monkeypatch.undo()
    assert len(copies) == 10
    for copy in copies:
        put(copy, text="third")
        assert {(copy / name).read_text() for name in FILES} == {"third"}
        assert not list(copy.rglob(".partial-[!.]*"))


def test_of_two_games_at_once_one_is_refused(tmp_path):
    def deliver(name):
        with suppress(InputError):
            put(tmp_path, Owner(name=name), name)
            return name

    with ThreadPoolExecutor() as threads:
        [winner] = filter(None, threads.map(deliver, "abcdef"))
    assert {(tmp_path / name).read_text() for name in FILES} == {winner}


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("scores.csv", 0o400, 0o400),
        ("scores.csv", 0o640, 0o640),
        ("scores.csv", 0o644, 0o600),
        ("results.csv", 0o600, 0o600),
    ],
)
def test_a_mode_never_widens(tmp_path, name, old, new):
    put(tmp_path)
    assert (tmp_path / FILES[0]).stat().st_mode & 0o777 == 0o600
    (tmp_path / name).chmod(old)
    put(tmp_path)
    assert (tmp_path / name).stat().st_mode & 0o777 == new


def test_without_a_record_our_files_are_known_by_their_content(tmp_path):
    findings, out = profile(read_logs(export(tmp_path / "export"))), tmp_path / "out"
    write_profiles(findings, out)
    (out / RECORD).unlink()
    write_profiles(findings, out)
    (out / RECORD).unlink()
    (out / "profiles.csv").write_text("player_id,profile\n1,mine\n")
    with pytest.raises(InputError, match=r"profiles\.csv is in the way"):
        write_profiles(findings, out)


def test_a_simulation_replaces_only_a_simulation(tmp_path):
    world = load_world("ccg", 20, 14)
    simulate(world, tmp_path)
    (tmp_path / RECORD).unlink()
    simulate(world, tmp_path)
    (tmp_path / "events/7.parquet").write_text("mine")
    with pytest.raises(InputError, match=r"7\.parquet is in the way"):
        simulate(world, tmp_path)


def test_the_library_refuses_a_url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="URL"):
        simulate(load_world("ccg", 20, 14), "s3://bucket/x")
    with pytest.raises(InputError, match="URL"):
        store.write_files(Path("gs://bucket/x"), {})
    assert not list(tmp_path.iterdir())


def test_a_card_without_the_count_key_means_left_out(tmp_path):
    game = load_game(export(tmp_path / "plain"))
    counted = load_game(export(tmp_path / "counted", events="player: who, time: at, count: n"))
    shape = Shape.of(game)
    del shape.settings["events.count"]
    card = Card.model_construct(game="plain", shape=shape)
    card.require_game(game)
    with pytest.raises(InputError, match=r"`events\.count` was left out in training, and is set"):
        card.require_game(counted)
