"""The manual's links lead somewhere, its commands parse, and its Python examples run."""

import re
from pathlib import Path

import pytest

from tests.manual import RELEASE, blocks, commands, parse, run_examples

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# A page whose one example is still the release's is run by tests/released/test_manual.py.
ALREADY_RUN = [[], *([example] for example in blocks(RELEASE / "manual.md", "python"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_commands(page):
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
    for words in commands(page):
        parse(words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_examples(page, tmp_path):
    if (examples := blocks(page, "python")) not in ALREADY_RUN:
        run_examples(examples, tmp_path)
