import polars as pl
import pytest

from msdmt.data.reading import read_logs
from msdmt.simulate.generate import simulate
from msdmt.simulate.world import load_world


def division(folder, **changes):
    """The events, each with its player's planted style that month, and the styles alone."""
    simulate(load_world("division", players=2000, rollouts=1, **changes), folder)
    styles = pl.read_parquet(folder / "styles/*.parquet")
    month = (pl.col("time") - pl.duration(hours=8)).dt.date().dt.month_start()
    events = pl.read_parquet(folder / "events/*.parquet").with_columns(month=month)
    return events.join(styles, on=["player", "month"], how="left", maintain_order="left"), styles


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return division(tmp_path_factory.mktemp("division"))


def rogue_shares(events):
    return dict(events.group_by("style").agg((pl.col("event") == "rogue").mean()).rows())


def test_the_logs_have_the_papers_shape(planted):
    events, _ = planted
    assert events["style"].null_count() == 0
    assert events["player"].n_unique() == pytest.approx(2000, rel=0.03)
    assert len(events) == pytest.approx(2 * 100 * 2000, rel=0.1)
    assert events.select("event", "party", "difficulty").n_unique() == 54
    sessions = events.group_by("player", "session").agg(
        pl.first("event"), pl.col("character").n_unique()
    )
    assert sessions["event", "character"].unique().rows() == [("safe_area", 1)]


def test_styles_have_the_papers_shares_and_players_move(planted):
    months = planted[1].sort("month").pivot("month", index="player", values="style").drop("player")
    march, april = months.drop_nulls()
    shares = march.value_counts(sort=True, normalize=True)["proportion"]
    assert shares.to_list() == pytest.approx([0.6, 0.2, 0.09, 0.05, 0.04, 0.01], abs=0.025)
    moved = april.filter(march == "uncommitted") == "street_bandit"
    assert moved.mean() == pytest.approx(0.1, abs=0.03)


def test_styles_differ_but_overlap(planted):
    events, _ = planted
    shares = rogue_shares(events)
    assert shares["street_bandit"] > 5 * shares["uncommitted"] > 0.05
    grouped = dict(events.group_by("style").agg((pl.col("party") == "group").mean()).rows())
    assert 0 < grouped["side_wanderer"] < 0.2 < 0.8 < grouped["social_wanderer"] < 1


def test_a_game_can_have_no_styles(tmp_path):
    shares = rogue_shares(division(tmp_path, effects={"styles": 0})[0])
    assert shares["street_bandit"] == pytest.approx(shares["uncommitted"], rel=0.1)


def test_modifiers_and_characters_reach_the_reader(tmp_path):
    logs = read_logs(simulate(load_world("division", players=50), tmp_path))
    assert {"party", "difficulty", "character"} <= set(logs.shards[0].collect_schema())
