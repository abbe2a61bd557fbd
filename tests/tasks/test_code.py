"""A stage's key changes with the code that it reaches, and no other. Edits are made to a copy."""

import re
import shutil
import subprocess
import sys
from importlib import import_module
from importlib.util import spec_from_file_location
from pkgutil import iter_modules

import pytest

import tasks
from msdmt.forecast.rows import find_row
from tasks import code
from tasks.stage import Stage

CHECKOUT = code.ROOT
STAGES = {
    stage.name: stage
    for module in iter_modules(tasks.__path__, "tasks.")
    for stage in vars(import_module(module.name)).values()
    if isinstance(stage, Stage)
}
FITS = {name for name, stage in STAGES.items() if stage.trains}
METHODS = {
    row: find_row(row, []).method for row in ("msdmt_multi", "recency", "lightgbm", "msdmt_plus")
}
UNEDITED = {row: code.import_digest(path) for row, path in METHODS.items()}
EDIT = "\nEDITED = True\n"


def forget():
    for function in vars(code).values():
        if hasattr(function, "cache_clear"):
            function.cache_clear()


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(code, "ROOT", tmp_path)
    for name in ("msdmt", "tasks"):  # grimp finds a package by its spec
        spec = spec_from_file_location(name, tmp_path / name / "__init__.py")
        monkeypatch.setattr(sys.modules[name], "__spec__", spec)
    forget()
    yield tmp_path
    forget()


@pytest.fixture(scope="module")
def unedited():
    return {name: code.code_digest(stage.function) for name, stage in STAGES.items()}


@pytest.fixture
def changed_by(unedited, root):
    """The stages whose keys change when text is added to the files that match these patterns."""

    def edit(text, *patterns):
        for folder in ("msdmt", "tasks", "configs"):
            skipped = shutil.ignore_patterns("__pycache__")
            shutil.copytree(CHECKOUT / folder, root / folder, ignore=skipped)
        for pattern in patterns:
            files = list(root.glob(pattern))
            assert files, pattern
            for file in files:
                file.write_text(file.read_text() + text)
        return {n for n, stage in STAGES.items() if code.code_digest(stage.function) != unedited[n]}

    return edit


def test_comments_and_the_checkout_s_place_change_no_key(changed_by):
    assert not changed_by("\n# A remark.\n", "**/*.py", "**/*.yaml")


def test_editing_reports_or_the_nightly_statistics_refits_nothing(changed_by):
    changed = changed_by(EDIT, "msdmt/report/**/*.py", "msdmt/*/night*.py")
    assert changed == {"scores", *(name for name in STAGES if name.endswith("_report"))}
    assert FITS and not changed & FITS
    assert {row: code.import_digest(path) for row, path in METHODS.items()} == UNEDITED


@pytest.mark.parametrize(
    ("file", "rows"),
    [
        ("msdmt/model/encoders.py", {"msdmt_multi", "msdmt_plus"}),
        ("msdmt/forecast/ensemble/trees.py", {"lightgbm", "msdmt_plus"}),
        ("msdmt/forecast/methods/rules.py", {"recency"}),
        ("msdmt/forecast/metrics.py", set()),
        ("msdmt/forecast/rows.py", set()),
    ],
)
def test_editing_a_method_refits_its_rows_alone(changed_by, file, rows):
    assert not changed_by(EDIT, file) & {"validated_logs", "snapshot", "history_features", "fit"}
    assert {
        row for row, path in METHODS.items() if code.import_digest(path) != UNEDITED[row]
    } == rows


def test_editing_a_feature_redoes_the_features_alone(changed_by):
    changed = changed_by(EDIT, "msdmt/features/history.py")
    assert "history_features" in changed
    assert not changed & {"server", "validated_logs", "snapshot", "fit"}
    assert code.import_digest(METHODS["msdmt_multi"]) == UNEDITED["msdmt_multi"]


def test_the_verdict_s_rules_count_for_the_reports_that_read_them(changed_by):
    changed = changed_by("\nedited: true\n", "configs/verdict.yaml")
    assert {"tables_report", "train_report"} <= changed
    assert not changed & FITS


def test_every_data_file_of_the_library_counts_for_a_stage(monkeypatch):
    counted = set()
    monkeypatch.setattr(code, "_data", lambda file: counted.add(file) or "")
    forget()
    for stage in STAGES.values():
        code.code_digest(stage.function)
    forget()
    data = {f for f in code._files(CHECKOUT / "msdmt") if f.suffix not in (".py", ".typed")}
    assert data and data <= counted


def test_a_key_loads_no_heavy_library():
    program = (
        "import sys; from tasks import model; before = set(sys.modules); "
        "model.final_model.folder({}); "
        "assert not {'torch', 'lightgbm'} & (set(sys.modules) - before)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, cwd=CHECKOUT)


def test_code_is_imported_by_name_only_where_keys_allow_for_it():
    """A fit's key covers its row's method, and no stage uses the other two."""
    files = [file for name in ("msdmt", "tasks") for file in (CHECKOUT / name).rglob("*.py")]
    by_name = {
        file.relative_to(CHECKOUT).as_posix()
        for file in files
        if re.search("import_module|resolve_name|__import__", file.read_text())
    }
    assert by_name == {"msdmt/forecast/experiment.py", "msdmt/__init__.py", "tasks/stage.py"}


SMALL = {
    "tasks/__init__.py": "",
    "tasks/stage.py": "CACHED = 1",
    "tasks/work.py": '''
from msdmt.eager import first
from tasks.shared import Input
from tasks.stage import stage
LIMIT = 1
def mine(neighbour: Input):
    """What it does."""
    from msdmt import inner
    return first(neighbour), LIMIT
''',
    "tasks/shared.py": "class Input: size = 1",
    "tasks/neighbour.py": "from msdmt.other import second\nsecond(1)",
    "msdmt/__init__.py": "if TYPE_CHECKING:\n    from msdmt.other import second\nprint(1)",
    "msdmt/eager.py": "def first():\n    'About.'\n    from .deep.lazy import LAZY",
    "msdmt/inner.py": "TABLE = {'a': 1}\nopen(CONFIGS / 'read.yaml')",
    "msdmt/deep/__init__.py": "",
    "msdmt/deep/lazy.py": "LAZY = 1\ntemplate('page.html')",
    "msdmt/deep/page.html": "1",
    "msdmt/deep/unread.html": "1",
    "msdmt/other.py": "second = 1",
    "configs/read.yaml": "a: 1",
    "configs/unread.yaml": "a: 1",
}


def small_key(root, file=None, old="", new=""):
    for name, text in SMALL.items():
        assert name != file or old in text
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text.replace(old, new) if name == file else text)
    forget()
    return code.import_digest("tasks.work:mine")


@pytest.mark.parametrize(
    ("file", "old", "new", "counts"),
    [
        ("tasks/work.py", "first(neighbour)", "first(0)", True),
        ("tasks/work.py", "first(neighbour)", "first(  # why\n neighbour,\n)", False),
        ("tasks/work.py", "LIMIT = 1", "LIMIT = 1.0", True),
        ("tasks/work.py", "LIMIT = 1", "LIMIT = 1\nLIMIT += 1", True),
        ("tasks/work.py", "LIMIT = 1", "LIMIT = 1\n'About it.'", False),
        ("tasks/work.py", "What it does.", "Reworded.", False),
        ("tasks/neighbour.py", "1", "2", False),
        ("tasks/stage.py", "1", "2", False),
        ("tasks/shared.py", "size = 1", "size = 2", True),
        ("msdmt/__init__.py", "print(1)", "print(2)", True),
        ("msdmt/eager.py", "About.", "Reworded.", False),
        ("msdmt/inner.py", "'a'", "'b'", True),
        ("msdmt/deep/lazy.py", "1", "2", True),
        ("msdmt/deep/page.html", "1", "2", True),
        ("msdmt/deep/unread.html", "1", "2", False),
        ("msdmt/other.py", "1", "2", False),
        ("configs/read.yaml", "1", "2", True),
        ("configs/unread.yaml", "1", "2", False),
    ],
)
def test_what_counts(root, file, old, new, counts):
    assert (small_key(root) != small_key(root, file, old, new)) == counts


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("tasks/work.py", "msdmt.eager", "msdmt.moved", "msdmt.moved"),
        ("tasks/work.py", "from msdmt import inner", "import msdmt.deep.moved", "deep.moved"),
        ("msdmt/eager.py", ".deep.lazy", "msdmt.moved", "msdmt.moved"),
        ("msdmt/inner.py", "read.yaml", "moved.yaml", "moved.yaml"),
    ],
)
def test_what_cannot_be_found_is_an_error(root, file, old, new, named):
    with pytest.raises(ImportError, match=named):
        small_key(root, file, old, new)


def test_a_row_s_missing_method_is_an_error():
    with pytest.raises(ImportError, match=r"msdmt\.moved"):
        code.import_digest("msdmt.moved:Method")


@pytest.mark.parametrize("file", ["msdmt/inner.py", "msdmt/deep/lazy.py"])
def test_a_module_that_moves_away_changes_the_key_however_it_is_imported(root, file):
    """So the stage runs, and Python reports the import."""
    before = small_key(root)
    (root / file).unlink()
    forget()
    assert code.import_digest("tasks.work:mine") != before
