import gc
from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from msdmt.data.cutoffs import labelled_cutoff
from msdmt.data.labels import cohort
from msdmt.data.reading import read_logs
from msdmt.eda.statistics import table_one
from msdmt.errors import InputError
from msdmt.simulate.generate import simulate, simulate_logs, write_game, write_shard
from msdmt.simulate.world import load_world


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def table(folder, name):
    return pl.read_parquet(folder / name / "*.parquet")


def test_a_seed_gives_the_same_bytes_in_any_order_of_shards(tmp_path):
    world = load_world("act", players=90, days=14, server_size=30)
    simulate(world, tmp_path / "in order")
    for index in (2, 0, 1):
        write_shard(world, index, tmp_path / "shuffled")
    write_game(world, tmp_path / "shuffled")
    assert files(tmp_path / "in order") == files(tmp_path / "shuffled")
    simulate(world.model_copy(update={"seed": 1}), tmp_path / "other")
    assert not table(tmp_path / "other", "events").equals(table(tmp_path / "shuffled", "events"))

    friends = table(tmp_path / "shuffled", "friend").select(pl.col("source", "target") // 10**6)
    assert sorted(friends.unique().rows()) == [(1, 1), (2, 2), (3, 3)]


@pytest.mark.parametrize(("game", "features", "length"), [("act", 79, 273), ("ccg", 39, 179)])
def test_a_small_game_reads_as_ordinary_logs(tmp_path, game, features, length):
    world = load_world(game, players=200, days=21)
    logs = read_logs(simulate(world, tmp_path))
    cutoff = labelled_cutoff(logs)
    assert (logs.first_day, cutoff, logs.until) == (world.first_day, date(2019, 12, 2), world.until)
    sizes = table_one(logs, cutoff)
    assert sizes.features == features
    assert sizes.players == pytest.approx(200, rel=0.1)
    assert sizes.mean_day_length == pytest.approx(length, rel=0.1)
    for name, relation in sizes.relations.items():
        degree = relation.edges * (1 if relation.directed else 2) / sizes.players
        assert degree == pytest.approx(min(world.relations[name].degree or 25, 20), rel=0.6)

    for (day,), truth in table(tmp_path, "truth").group_by("cutoff"):
        assert truth["player"].cast(pl.String).sort().to_list() == cohort(logs, day)
    played = logs.daily.filter(pl.col("events") > 0).select("player", "day").collect()
    portrait = table(tmp_path, "portrait")
    described = portrait.select(pl.col("player").cast(pl.String), "day")
    assert_frame_equal(played, described, check_row_order=False)
    assert min(portrait.select(pl.all().n_unique()).row(0)) > 1


def test_sessions_keep_to_their_game_days_through_a_clock_change(tmp_path):
    zone = "Europe/Berlin"
    world = load_world("ccg", 60, 14, until=date(2021, 4, 4), timezone=zone, sessions=6, pace=3600)
    simulate(world, tmp_path)
    events = table(tmp_path, "events")
    assert events.equals(events.sort("player", "time"))
    assert events.select("player", "time").is_unique().all()
    local = pl.col("time").dt.convert_time_zone(zone).dt.replace_time_zone(None)
    sessions = events.group_by("player", "session").agg(
        day=(local - pl.duration(hours=8)).dt.date().unique(),
        ends=pl.format("{} {}", pl.first("event"), pl.last("event")),
    )
    assert set(sessions["ends"]) == {"login logout"}
    days = sessions.select("player", pl.col("day").list.item()).unique()
    assert_frame_equal(days, table(tmp_path, "portrait")["player", "day"], check_row_order=False)


def test_purchases_agree_across_tables(tmp_path):
    world = load_world("act", players=100, days=14)
    simulate(world, tmp_path)
    payments, portrait = table(tmp_path, "payments"), table(tmp_path, "portrait")
    assert set(payments["amount"]) <= set(world.economy.prices)
    recharges = table(tmp_path, "events").filter(event="recharge")
    assert recharges["player"].equals(payments["player"])
    paid = payments.group_by("player", day=pl.col("time").dt.date()).agg(pl.sum("amount"))
    days = portrait.with_columns(rise=pl.col("total_recharge").diff().over("player"))
    days = days.drop_nulls("rise").join(paid, on=["player", "day"], how="left").fill_null(0)
    assert days["rise"].sum() > 0
    assert days["rise"].equals(days["amount"])


def test_a_game_with_no_buyers_still_has_its_tables(tmp_path):
    logs = read_logs(simulate(load_world("ccg", 20, 14, economy={"appetite": -20}), tmp_path))
    assert table_one(logs, labelled_cutoff(logs)).payers == 0


def test_simulating_again_leaves_no_stale_server(tmp_path):
    simulate(load_world("ccg", 60, 14, server_size=20), tmp_path / "reused")
    for folder in ("reused", "fresh"):
        simulate(load_world("ccg", 20, 14), tmp_path / folder)
    assert files(tmp_path / "reused") == files(tmp_path / "fresh")


@pytest.mark.parametrize("name", ["game.yaml", "events/0.parquet"])
def test_real_logs_are_never_overwritten(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("name: ours")
    before = files(tmp_path)
    with pytest.raises(InputError, match="new folder"):
        simulate(load_world("ccg", 20, 14), tmp_path)
    assert files(tmp_path) == before


def test_simulated_logs_keep_their_files_as_long_as_they_live():
    logs = simulate_logs("ccg", players=50, days=21, seed=1)
    assert logs.game.simulated and (logs.until - logs.first_day).days == 21
    assert len(pl.read_parquet(logs.game.truth)) > 0
    folder = logs.folder.parent
    del logs
    gc.collect()
    assert not folder.exists()
