import re
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest

from msdmt.data.game import Windows
from msdmt.errors import InputError
from msdmt.simulate.generate import simulate
from msdmt.simulate.world import WINDOWS, built_in_games, is_world, load_world


@pytest.mark.parametrize(
    ("game", "event_types", "columns"), [("act", 326, 69), ("ccg", 229, 29), ("division", 23, 0)]
)
def test_built_in_games_have_the_papers_shapes(game, event_types, columns):
    world = load_world(game)
    assert game in built_in_games()
    assert (len(world.event_names), len(world.portrait)) == (event_types, columns)
    assert len(world.cutoffs) > 4
    assert Windows().model_dump() == WINDOWS


def test_changes_are_laid_over_the_file():
    world = load_world("act", players=4001, days=21, seed=3, lifecycle={"spread": 1})
    assert (world.shards, world.seed, world.first_day) == (3, 3, date(2019, 11, 18))
    assert world.lifecycle == load_world("act").lifecycle.model_copy(update={"spread": 1})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"effects": {"contagon": 0}}, "Did you mean 'contagion'"),
        ({"days": 5}, "days"),
        ({"players": 0}, "players"),
        ({"opening": ""}, "opening"),
        ({"timezone": "Mars"}, "unknown time zone"),
        ({"portrait": {"x": "nothing"}}, "Unknown routine or measure 'nothing'"),
        ({"portrait": {"day": "level"}}, "reserved"),
        ({"relations": {"events": {}}}, "reserved"),
        ({"relations": {"clan": {"weighted": True}}}, "Give a `degree`"),
        ({"relations": {"../up": {}}}, "relations"),
        ({"styles": {"duellist": {"routines": {"duet": 2}}}}, "Unknown routine 'duet'"),
        ({"styles": {"duellist": {"moves": {"artisan": 1}}}}, "more than 1"),
    ],
)
def test_mistakes_are_explained(changes, message):
    with pytest.raises(InputError, match=message):
        load_world("act", **changes)


def test_prices_may_be_listed_in_any_order():
    assert load_world("act", economy={"prices": [30, 6, 68]}).economy.prices == [6, 30, 68]


def test_a_game_that_nobody_plays_is_refused(tmp_path):
    world = load_world("division", players=20, lifecycle={"engagement": -20, "arrivals": 0})
    with pytest.raises(InputError, match="Nobody plays"):
        simulate(world, tmp_path)


def test_an_unknown_game_lists_the_known():
    with pytest.raises(InputError, match="act, ccg, division"):
        load_world("atc")


def test_the_manuals_example_runs(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/simulator.md").read_text()
    path = tmp_path / "farm.yaml"
    path.write_text(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])
    world = load_world(path, players=50)
    assert world.name == "farm"
    assert is_world(path)
    assert not is_world(simulate(world, tmp_path / "logs"))


def test_settings_load_without_numerical_libraries():
    code = "import sys, msdmt.simulate.world; assert not {'numpy', 'polars'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])
