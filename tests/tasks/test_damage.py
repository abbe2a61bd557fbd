"""A cached folder that is no longer as its stage wrote it is made again."""

import os
import shutil
from pathlib import Path

import pytest

from tasks import cache, manifest
from tasks.stage import stage
from tests.manual import RELEASE, STORED

MADE = []
SIZES = {"small": 100, "inner/large": 3 * 2**20, ".hidden": 100}


@stage()
def source(out):
    MADE.append("source")
    (out / "inner").mkdir()
    for name, size in SIZES.items():
        (out / name).write_bytes(b"x" * size)


@stage()
def linked(out, inputs):
    MADE.append("linked")
    (out / "link").hardlink_to(inputs[0] / "inner/large")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MSDMT_HOME", str(tmp_path / "hôme [1]"))
    MADE.clear()
    return tmp_path / "hôme [1]"


def make(which, **arguments):
    folder = which.folder(arguments)
    return folder if cache.reuse(folder) else which.produce(folder, arguments)


def cut_short(path):
    os.truncate(path, path.stat().st_size // 3)


def empty(path):
    os.truncate(path, 0)


def overwrite_keeping_size_and_date(path):
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:  # the file system's clock is coarse
        path.write_bytes(b"y" * before.st_size)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("name", [*SIZES, ".manifest.json"])
@pytest.mark.parametrize("damage", [cut_short, empty, Path.unlink, overwrite_keeping_size_and_date])
def test_a_damaged_file_is_made_again(damage, name):
    damage(make(source) / name)
    folder = make(source)
    assert all((folder / name).read_bytes() == b"x" * size for name, size in SIZES.items())
    assert make(source) == folder and MADE == ["source", "source"]
    assert list(folder.parent.iterdir()) == [folder]


def test_a_stray_file_is_damage_unless_it_is_hidden():
    (make(source) / ".DS_Store").touch()
    (make(source) / "inner/large (copy)").touch()
    assert MADE == ["source"]
    assert not (make(source) / "inner/large (copy)").exists()


def test_damage_through_a_hard_link_is_seen_in_both_folders():
    for _ in range(2):
        link = make(linked, inputs=[make(source)]) / "link"
    assert MADE == ["source", "linked"]
    cut_short(link)
    make(linked, inputs=[make(source)])
    assert MADE == ["source", "linked"] * 2
    assert link.stat().st_size == SIZES["inner/large"]


def test_nothing_is_kept_that_was_made_from_a_damaged_folder():
    folder = make(source)
    cut_short(folder / "small")
    with pytest.raises(OSError, match="damaged while in use"):
        make(linked, inputs=[folder])
    assert list(folder.parent.iterdir()) == [folder]


def test_a_copied_home_is_intact_and_its_large_files_are_read_once(home, tmp_path, monkeypatch):
    make(source)
    shutil.copytree(home, tmp_path / "copy", copy_function=shutil.copyfile)
    monkeypatch.setenv("MSDMT_HOME", str(tmp_path / "copy"))
    read, checksum = [], manifest.digest_of
    monkeypatch.setattr(manifest, "digest_of", lambda f: read.append(f.name) or checksum(f))
    for _ in range(3):
        make(source)
    assert MADE == ["source"]
    assert (read.count("large"), read.count("small")) == (1, 3)


def test_a_command_delivers_every_score_from_a_damaged_cache(msdmt, shared_site, tmp_path):
    game = shutil.copytree(RELEASE / "game", tmp_path / "game") / "game.yaml"
    command = ["score", game, "--model", STORED / "format-1/model", "--out"]
    others = set(shared_site.home.glob("cache/data/*/*"))
    msdmt(*command, tmp_path / "first")
    for file in set(shared_site.home.glob("cache/data/*/*")) - others:
        if file.suffix in (".csv", ".arrow"):
            cut_short(file)
    assert "is made again" in msdmt(*command, tmp_path / "again").stderr
    first, again = ((tmp_path / name / "scores.csv").read_text() for name in ("first", "again"))
    assert first == again and len(again.splitlines()) == 1 + 120
