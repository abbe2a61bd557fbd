"""The manual's links lead somewhere, its commands parse, and its notebook example runs."""

import re
import shlex
from pathlib import Path

import pytest

from flows import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_commands(page):
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        if line.startswith("msdmt "):
            words = shlex.split(line, comments=True)[1:]
            handler, *_ = cli._app(words[:1]).parse_args(words, exit_on_error=False)
            assert callable(handler)


def test_the_notebook_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [example], names = blocks(ROOT / "docs/experiments.md", "python"), {}
    exec(example, names)
    assert names["measure"](names["fit"])["auc"] > 0.6
