import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from flows.clean import clean
from flows.options.services import CleanOptions
from tasks import cache
from tasks.stage import stage

CALLS = []


@stage()
def note(out, text, size=0):
    CALLS.append(text)
    (out / "note").write_bytes(bytes(size))
    time.sleep(0.02)
    if text == "fail":
        raise OSError("halfway")


@stage(trains=True)
def fit(out, size):
    (out / "fit").write_bytes(bytes(size))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MSDMT_HOME", str(tmp_path))
    CALLS.clear()
    return tmp_path


def make(which, **arguments):
    return which.produce(which.folder(arguments), arguments)


def test_many_at_once_make_a_folder_once():
    with ThreadPoolExecutor() as threads:
        folders = set(threads.map(lambda _: make(note, text="a"), range(4)))
    assert len(folders) == 1 and CALLS == ["a"]
    assert make(note, text="b") not in folders


def test_a_failure_leaves_nothing_behind(home):
    with pytest.raises(OSError, match="halfway"):
        make(note, text="fail")
    assert not list((home / "cache" / "data").iterdir())


def test_the_key_survives_moving_the_home(home, monkeypatch):
    before = note.folder({"text": note.folder({})})
    monkeypatch.setenv("MSDMT_HOME", str(home / "moved"))
    assert note.folder({"text": note.folder({})}).name == before.name


def test_pruning_frees_old_data_first_and_fits_last():
    folders = [make(fit, size=1000), *(make(note, text=text, size=1000) for text in "abc")]
    assert cache.reuse(folders[1])
    half = 2 * cache.size_of(folders[0]) + 100
    assert cache.prune(half) == pytest.approx(half, abs=150)
    assert [folder.exists() for folder in folders] == [True, True, False, False]


def test_clean_spares_live_runs_unsynced_runs_and_everything_outside_the_cache(home):
    idle, used = make(note, text="idle", size=1), make(note, text="used", size=1)
    kept = [
        "runs/a/report.html",
        "studies/a.journal",
        "nightly/a/1.json",
        "wandb/offline-run-a/a.wandb",
    ]
    synced = home / "wandb/offline-run-b/b.wandb.synced"
    for path in [*(home / name for name in kept), synced]:
        path.parent.mkdir(parents=True)
        path.touch()
    os.utime(idle, (0, 0))
    with cache.running("live"):
        cache.reuse(used)
        clean(CleanOptions())
        assert used.exists() and not idle.exists()
        assert not cache.take_dead_runs()
    clean(CleanOptions())
    assert not used.exists() and not synced.parent.exists()
    assert all((home / name).exists() for name in kept)
