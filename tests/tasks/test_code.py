"""A stage's key changes with the code that it reaches, and no other. Edits are made to a copy."""

import shutil
import subprocess
import sys
from importlib import import_module
from inspect import getfile
from pathlib import Path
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
    monkeypatch.setattr(code, "getfile", lambda f: tmp_path / "tasks" / Path(getfile(f)).name)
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
    assert not changed_by(EDIT, file) & {"logs", "snapshot", "history", "fit"}
    assert {
        row for row, path in METHODS.items() if code.import_digest(path) != UNEDITED[row]
    } == rows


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
        "import sys; from tasks import fits; before = set(sys.modules); "
        "fits.model.folder({}); assert not {'torch', 'lightgbm'} & (set(sys.modules) - before)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, cwd=CHECKOUT)


SMALL = {
    "tasks/work.py": '''
from msdmt.eager import first
from msdmt.other import second
from tasks.shared import Input
LIMIT = 1
def helper(): return LIMIT
def mine(neighbour: Input):
    """What it does."""
    from msdmt import inner
    return first(neighbour), helper()
def neighbour(): return second("a")
''',
    "tasks/shared.py": "class Input: size = 1\ndef unused(): return 1",
    "msdmt/__init__.py": "if TYPE_CHECKING:\n    from msdmt.other import second\nprint(1)",
    "msdmt/eager.py": "def first():\n    'About.'\n    from .deep.lazy import LAZY",
    "msdmt/inner.py": "TABLE = {'a': 'msdmt.named:Named'}\nopen(CONFIGS / 'read.yaml')",
    "msdmt/named.py": "Named = 1\nimport_module('msdmt.called')",
    "msdmt/called.py": "CALLED = 1",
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
    names = {"__name__": "tasks.work"}
    exec(compile("def mine(): pass", "work.py", "exec"), names)
    forget()
    return code.code_digest(names["mine"])


@pytest.mark.parametrize(
    ("file", "old", "new", "counts"),
    [
        ("tasks/work.py", "first(neighbour)", "first(0)", True),
        ("tasks/work.py", "LIMIT = 1", "LIMIT = 1.0", True),
        ("tasks/work.py", "LIMIT = 1", "LIMIT = 1\nLIMIT += 1", True),
        ("tasks/work.py", "LIMIT = 1", "LIMIT = 1\nfrom msdmt.eager import inner", False),
        ("tasks/work.py", 'second("a")', 'second("b")', False),
        ("tasks/work.py", "What it does.", "Reworded.", False),
        ("tasks/shared.py", "size = 1", "size = 2", True),
        ("tasks/shared.py", "return 1", "return 2", False),
        ("msdmt/__init__.py", "print(1)", "print(2)", True),
        ("msdmt/eager.py", "About.", "Reworded.", False),
        ("msdmt/inner.py", "'a'", "'b'", True),
        ("msdmt/named.py", "= 1", "= 2", True),
        ("msdmt/called.py", "1", "2", True),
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
        ("tasks/work.py", "import inner", "import moved", "moved"),
        ("tasks/work.py", "msdmt.eager", "msdmt.moved", "msdmt.moved"),
        ("msdmt/eager.py", ".deep.lazy", ".moved", "msdmt.moved"),
        ("msdmt/eager.py", "LAZY", "RENAMED", "RENAMED"),
        ("msdmt/inner.py", "msdmt.named", "msdmt.moved", "msdmt.moved"),
        ("msdmt/inner.py", "read.yaml", "moved.yaml", "moved.yaml"),
        ("msdmt/named.py", "'msdmt.called'", "f'msdmt.{name}'", "computed name"),
    ],
)
def test_what_cannot_be_found_is_an_error(root, file, old, new, named):
    with pytest.raises(ImportError, match=named):
        small_key(root, file, old, new)
