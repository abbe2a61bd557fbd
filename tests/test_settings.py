"""Whatever a YAML file holds, the answer is short."""

from contextlib import nullcontext

import pytest

from msdmt.data.game import load_game
from msdmt.errors import InputError
from msdmt.settings import read_yaml


def chain(link, length):
    lines = (f"a{n}: &a{n} {link.replace('@', f'*a{n - 1}')}" for n in range(1, length))
    return "\n".join(["a0: &a0 {x: 1}", *lines])


HOSTILE = {
    "aliases": (chain("[@, @, @, @, @, @, @, @, @]", 9), "too large"),
    "merges": (chain("{<<: [@, @, @, @]}", 20), "too large"),
    "deep aliases": (chain("[@]", 2000), "too large"),
    "deep": ("name: " + "[" * 5000 + "]" * 5000, "too large"),
    "endless": ("name: &a [*a]", "too large"),
    "huge": ("name: " + "x" * 2_000_000, "too large"),
    "long value": ("lag_days: " + "x" * 9000, "lag_days"),
    "long zone": ("timezone: " + "x" * 9000, "unknown zone"),
    "many mistakes": (f"events: {{modifiers: [{'[], ' * 500}]}}", "more mistakes"),
    "list as key": ("? [{a: 1}]\n: 1", "key"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_the_refusal_is_short(tmp_path, name):
    text, expected = HOSTILE[name]
    (tmp_path / "game.yaml").write_text(text)
    with pytest.raises(InputError, match=expected) as refusal:
        load_game(tmp_path)
    assert len(str(refusal.value)) < 2500


@pytest.mark.parametrize(("count", "fits"), [(49, True), (50, False)])
def test_an_alias_counts_as_all_that_it_stands_for(tmp_path, count, fits):
    (tmp_path / "a.yaml").write_text(f"a: &a [{'0, ' * 998}]\nb: [{'*a, ' * count}]")
    with nullcontext() if fits else pytest.raises(InputError, match="too large"):
        assert len(read_yaml(tmp_path / "a.yaml")["b"]) == count


def test_anchors_and_merges_work(tmp_path):
    (tmp_path / "a.yaml").write_text("a: &t {x: 1, y: &n 2}\nb: {<<: *t, x: *n}\nc: *t")
    values = read_yaml(tmp_path / "a.yaml")
    assert values == {"a": {"x": 1, "y": 2}, "b": {"x": 2, "y": 2}, "c": {"x": 1, "y": 2}}
