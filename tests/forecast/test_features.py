"""The tabular features have the right values, and see nothing from the cutoff on."""

import numpy as np
import polars as pl
import pytest

from msdmt.data.features import snapshot_at
from msdmt.features.names import segments
from msdmt.features.table import Features, with_history
from tests.data.games import at, day, steady, table
from tests.forecast.toy import tables, toy


def cohort_at(logs, cutoff):
    return with_history(logs, cutoff, snapshot_at(logs, cutoff))


def features_of(snapshot):
    features = Features.fit(snapshot, np.ones(len(snapshot.players), bool))
    return pl.DataFrame(features.table(snapshot), features.names, orient="row")


@pytest.fixture(scope="module")
def worked(tmp_path_factory):
    plays = [(2, "win"), (12, "win"), (18, "win"), (19, "win"), (19, "lose")]
    own = table("uid ts name", *[("a", at(n, 6 + i), name) for i, (n, name) in enumerate(plays)])
    others = pl.concat([steady("bc", 30), steady("d", 30)[17:]]).with_columns(name=pl.lit("win"))
    files = {
        "events.parquet": pl.concat([own, others]),
        "pay.parquet": table(
            "uid ts price",
            ("a", at(2), 50.0),
            ("a", at(18), 9.0),
            ("a", at(20), -2.0),
            ("b", at(30), 1.0),
        ),
        "daily.parquet": table("uid ds gold", ("a", day(18), 10), ("a", day(19), 30)),
        "friends.parquet": table("a b ts", ("a", "b", at(1)), ("c", "b", at(1))),
    }
    return cohort_at(toy(tmp_path_factory.mktemp("worked"), files, until=31), day(21))


def test_a_worked_example(worked):
    a, b, _, d = features_of(worked).to_dicts()
    wanted = {
        "days since last play": 2 - 10 / 24,
        "days since first seen": 19,
        "active days in the observation window": 2,
        "share of days active (last 14 days)": 3 / 14,
        "events per day (last 56 days)": 5 / 19,
        "most days between active days": 10,
        "breaks of a whole period": 1,
        "spend in the last period": 7,
        "spend to date": 57,
        "days since the last purchase": 3,
        "portrait gold (mean)": 20,
        "portrait gold (latest)": 30,
        "portrait gold (daily growth)": 1,
        "'lose' per 100 events": 100 / 3,
        "'win' > 'lose' per 100 events": 100 / 3,
        "friend ties' active days in the observation window": 7,
    }
    assert {name: a[name] for name in wanted} == pytest.approx(wanted)
    assert b["friend ties' active days in the observation window"] == pytest.approx(24**0.5 - 1)
    assert d["share of days active (last 14 days)"] == 1
    assert np.isnan([d["friend ties' days since last play"], d["portrait gold (latest)"]]).all()
    assert {name: mask.tolist() for name, mask in segments(worked.history).items()} == {
        "newcomer": [False, False, False, True],
        "past_payer": [True, False, False, False],
    }


def test_a_player_taken_out_is_nobody_s_neighbour(worked):
    b, *_ = features_of(worked.take(np.array([False, True, True, True]))).to_dicts()
    assert b["friend ties' active days in the observation window"] == pytest.approx(7)


def test_features_at_scoring_time_equal_those_at_training_time(tmp_path):
    """Training reads logs that run past the cutoff; scoring reads an export that ends at it."""
    cutoff, files = day(22), tables()
    early = {
        name: rows.filter(pl.col("ds" if "ds" in rows else "ts").cast(pl.Date) < cutoff)[::-1]
        for name, rows in files.items()
    }
    training = cohort_at(toy(tmp_path, files), cutoff)
    scoring = cohort_at(toy(tmp_path, early, until=22), cutoff)
    assert training.players == scoring.players
    assert features_of(training).equals(features_of(scoring))
