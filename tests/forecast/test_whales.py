"""Wild payments move nobody else's forecast, whales count, and so do churners who pay."""

import numpy as np
import polars as pl
import pytest

from msdmt.data.splits import Split
from msdmt.features.names import PEAK_PERIOD, TOTAL_SPEND
from msdmt.features.whales import Tail
from msdmt.forecast.model import Model
from msdmt.forecast.scoring import score
from msdmt.forecast.training_set import TrainingSet
from tests.data.games import PAYMENTS, at, day, steady, table
from tests.forecast.toy import DAYS, fits_of, labelled, quickly, tables, toy

BY_TIME = Split(by="time")
NAMES = [f"extra{n}" for n in range(60)]
VALIDATING = next(name for name in NAMES if BY_TIME.validating([name])[0])
EXTRAS = [name for name in NAMES if not BY_TIME.validating([name])[0]][:5]
ONE = EXTRAS[0]
ADDED = [*EXTRAS, VALIDATING]
IS_ADDED = pl.col("player_id").is_in(ADDED)


TRUSTED = PAYMENTS | {"accept": ["amounts"]}


def game(folder, payments=(), described=PAYMENTS):
    """The toy game, whose prices are 1, 5 and 20, with more players. They have many friends."""
    files, days = tables(), range(1, DAYS + 1)
    added = {
        "events.parquet": steady(ADDED, DAYS).with_columns(name=pl.lit("fight")),
        "daily.parquet": table("uid ds mood", *[(p, day(n), 12.0) for p in ADDED for n in days]),
        "friends.parquet": table("a b ts", *[(ONE, f"p{n}", at(1)) for n in range(0, 300, 2)]),
    }
    if payments:
        added["pay.parquet"] = table("uid ts price", *[(p, at(n), a) for p, n, a in payments])
    for name, rows in added.items():
        files[name] = pl.concat([files[name], rows], how="vertical_relaxed")
    return toy(folder, files, payments=described)


def trained(logs):
    return quickly(logs, most_cutoffs=3)


def others(scores):
    return scores.table.filter(~IS_ADDED)["expected_payment"].sum()


def own(scores):
    return scores.table.filter(IS_ADDED)["expected_payment"].max()


def backtested(logs, row):
    return fits_of(logs, [row], split="time")[row].test


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    logs = game(tmp_path_factory.mktemp("clean"))
    return score(trained(logs), logs)


@pytest.mark.parametrize(
    "payments",
    [
        pytest.param([(ONE, 35, 5e9)], id="on the last day"),
        pytest.param([(ONE, 16, 1e4)], id="in the oldest window"),
        pytest.param([(name, 33, 50.0) for name in EXTRAS], id="five of ten times the usual"),
        pytest.param([(VALIDATING, 30, 1e6)], id="by a validation player"),
        pytest.param([(ONE, n, 99999.0) for n in range(2, 36, 7)], id="every week"),
        pytest.param([*((ONE, n, 5.0) for n in range(2, 30, 4)), (ONE, 31, 5e3)], id="by a payer"),
        pytest.param([(ONE, 20, -1e7)], id="a refund"),
    ],
)
def test_wild_payments_leave_the_forecast_and_its_interval(tmp_path, clean, payments):
    logs = game(tmp_path, payments)
    scores = score(trained(logs), logs)
    assert others(scores) == pytest.approx(others(clean), rel=0.1)
    assert own(scores) < 30
    assert scores.revenue == pytest.approx(clean.revenue, rel=0.15)


def test_a_wild_payment_since_training_moves_no_neighbour(tmp_path):
    trained(game(tmp_path)).save(tmp_path / "model")
    model = Model.load(tmp_path / "model")
    usual, wild = (score(model, game(tmp_path, [(ONE, 35, a)])) for a in (20.0, 1e9))
    assert others(wild) == pytest.approx(others(usual), rel=0.01)
    assert own(wild) < 30


def test_a_whale_is_forecast_what_they_keep_paying(tmp_path, clean):
    payments = [(ONE, n, 250.0) for n in range(1, 36) if n % 7 in (1, 4)]
    logs = game(tmp_path, [*payments, (EXTRAS[1], 25, 1e6)])
    scores = score(trained(logs), logs)
    assert own(scores) == pytest.approx(500, rel=0.2)
    assert others(scores) == pytest.approx(others(clean), rel=0.1)

    found, wanted = (backtested(g, "lightgbm") for g in (logs, game(tmp_path)))
    expected = pl.col("expected_payment")
    assert found.filter(player=ONE).select(expected).item() == pytest.approx(500, rel=0.2)
    rest = expected.filter(~pl.col("player").is_in(ADDED)).sum()
    assert found.select(rest).item() == pytest.approx(wanted.select(rest).item(), rel=0.1)


def test_a_heavy_tail_is_learned_whole():
    paid = 5 * (np.arange(1, 2001) / 2000) ** -0.8  # the largest is 250 times the median
    labels = pl.DataFrame({"player": range(2000), "payment": paid})
    tail = Tail.fit(labels, {PEAK_PERIOD: paid}, np.ones(2000, bool))
    assert paid.max() < tail.bounds[PEAK_PERIOD] < 5 * paid.max()
    assert tail.usual == pytest.approx(paid.mean())


def test_only_training_players_set_the_bounds(tmp_path):
    ids = [f"p{n}" for n in range(300)]
    others = np.array(ids)[Split().held_out(ids) | Split().validating(ids)]
    plain, rich = (
        TrainingSet.of([labelled(game(tmp_path, paid, TRUSTED), day(29))], Split())
        for paid in ([], [(str(name), 3, 900.0) for name in others])
    )
    assert rich.tail == plain.tail
    assert not rich.ordinary.all()


def test_the_paper_s_rows_learn_a_usual_amount_for_a_wild_one(tmp_path):
    usual, wild = (fits_of(game(tmp_path, [(ONE, 30, a)]), ["portrait"]) for a in (20.0, 1e9))
    totals = [fits["portrait"].test["expected_payment"].sum() for fits in (usual, wild)]
    assert totals[1] == pytest.approx(totals[0], rel=0.05)


def test_a_saved_network_withstands_a_wild_payment_too(tmp_path):
    usual, wild = (game(tmp_path, [(ONE, 30, amount)]) for amount in (20.0, 1e9))
    totals = [score(quickly(logs, row="portrait"), logs).revenue.value for logs in (usual, wild)]
    assert totals[1] == pytest.approx(totals[0], rel=0.1)


@pytest.fixture
def subscribed(tmp_path):
    """Every other player is billed 10 a week, whether or not they still play."""
    files = tables()
    bills = [(f"p{p}", at(n), 10.0) for p in range(0, 300, 2) for n in range(3, 36, 7)]
    return toy(tmp_path, files | {"pay.parquet": table("uid ts price", *bills)})


@pytest.mark.parametrize("method", ["lightgbm", "msdmt_plus"])
def test_subscribers_who_churn_are_forecast_to_pay(subscribed, method):
    test = backtested(subscribed, method)
    leavers = test.filter(pl.col("churn_probability") > 0.3, pl.col("payment") > 0)
    assert len(leavers) > 5
    assert leavers["pay_probability"].min() > 0.9
    assert leavers["expected_payment"].mean() == pytest.approx(10, rel=0.1)
    assert test.filter(payment=0)["expected_payment"].mean() < 0.5


def test_a_renewal_on_a_day_without_play_is_in_the_features(subscribed):
    history = labelled(subscribed, day(29))[0].history
    billed = history[TOTAL_SPEND] > 0
    for name, value in {"days since the last purchase": 5, "days with a purchase": 4}.items():
        assert set(history[name][billed]) == {value}
