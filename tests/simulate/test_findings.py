"""The findings of the MSDMT paper's Section IV, and the truth, as seen in the raw logs."""

from datetime import date, timedelta

import polars as pl
import pytest

from msdmt.simulate.generate import simulate
from msdmt.simulate.world import load_world

CUTOFF = date(2019, 12, 2)
DAY = pl.col("time").dt.date()  # 08:00 in Shanghai is midnight in UTC


def table(folder, name):
    return pl.read_parquet(folder / name / "*.parquet")


@pytest.fixture(scope="module", params=["act", "ccg"])
def folder(request, tmp_path_factory):
    world = load_world(request.param, players=2000, day_length=40, rollouts=32)
    return simulate(world, tmp_path_factory.mktemp(request.param)).parent


@pytest.fixture(scope="module")
def outcomes(folder):
    """The truth at every labelled cutoff, beside what then happened."""
    cutoff = CUTOFF + pl.duration(weeks=(DAY - CUTOFF).dt.total_days() // 7)
    played = table(folder, "events").group_by("player", cutoff=cutoff).len()
    paid = table(folder, "payments").group_by("player", cutoff=cutoff).agg(pl.sum("amount"))
    rows = table(folder, "truth").filter(pl.col("cutoff") <= CUTOFF)
    for other in (played, paid):
        rows = rows.join(other, on=["player", "cutoff"], how="left").fill_null(0)
    return rows.with_columns(churned=pl.col("len") == 0, pays=pl.col("amount") > 0)


@pytest.fixture(scope="module")
def players(folder, outcomes):
    """The default cohort, with each player's last portrait row."""
    seen = table(folder, "portrait").filter(pl.col("day") < CUTOFF).unique("player", keep="last")
    return outcomes.filter(cutoff=CUTOFF).join(seen, on="player")


def test_the_true_churn_probability_is_calibrated(outcomes):
    chance = pl.col("churn_probability")
    bands = outcomes.group_by(band=(5 * chance).floor().clip(0, 4)).agg(
        z=(pl.col("churned") - chance).sum() / (chance * (1 - chance)).sum().sqrt()
    )
    assert len(bands) == 5
    assert bands["z"].abs().max() < 3.5


def test_the_true_expected_payment_is_calibrated(outcomes):
    error = pl.col("amount") - pl.col("expected_payment")
    bands = outcomes.group_by(band=pl.col("expected_payment").log10().floor().clip(-1, 2)).agg(
        z=error.sum() / (error**2).sum().sqrt()
    )
    assert len(bands) == 4
    assert bands["z"].abs().max() < 3.5
    assert outcomes["amount"].sum() == pytest.approx(outcomes["expected_payment"].sum(), rel=0.07)


def test_nobody_both_churns_and_pays(outcomes):
    assert outcomes["churned"].any() and outcomes["pays"].any()
    assert outcomes.filter("churned", "pays").is_empty()


def test_low_levels_churn_more(players):
    low = pl.col("level") < pl.col("level").quantile(0.33)
    assert players.filter(low)["churned"].mean() > 3 * players.filter(~low)["churned"].mean()


def test_past_payers_stay_and_pay(players):
    big, never = players.filter(pl.col("total_recharge") > 100), players.filter(total_recharge=0)
    assert big["churned"].mean() < never["churned"].mean() / 2
    assert big["pays"].mean() > 5 * never["pays"].mean()


def test_payments_are_heavy_tailed(players):
    amounts = players.filter("pays")["amount"]
    assert amounts.top_k(len(amounts) // 10).sum() > 0.5 * amounts.sum()


def test_leavers_spend_their_hoard_first(folder, players):
    last_day = pl.col("day") == DAY
    spending = pl.col("event").cast(pl.String).str.contains("^(upgrade|lottery|refine|forge)")
    events = table(folder, "events").filter(DAY.is_between(CUTOFF - timedelta(3), CUTOFF))
    events = events.join(players["player", "day", "churned"], on="player").filter(last_day)
    share = dict(events.group_by("churned").agg(spending.mean()).rows())
    assert share[True] > 1.5 * share[False]


@pytest.mark.parametrize("label", ["churned", "pays"])
def test_outcomes_cluster_in_the_graph(folder, players, label):
    if (folder / "friend").exists():
        ties = table(folder, "friend").filter(DAY < CUTOFF)
    else:
        members = table(folder, "guild").filter(pl.col("player").is_in(players["player"].implode()))
        ties = members.join(members, on="group").select(source="player", target="player_right")
    for end in ("source", "target"):
        ties = ties.join(players.select(**{end: "player", f"{end} label": label}), on=end)
    ties = ties.filter(pl.col("source") != pl.col("target")).cast({pl.Boolean: pl.Int8})
    assert ties.select(pl.corr("source label", "target label")).item() > 0.03
