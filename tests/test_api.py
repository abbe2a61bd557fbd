"""The front door: `import msdmt` alone, with frames for files and text for dates."""

import inspect
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest

import msdmt
from msdmt.data.features import snapshot_at
from tests.data.games import assert_same, day
from tests.forecast.toy import TINY, tables, toy


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    return toy(tmp_path_factory.mktemp("toy"), name="<b>toy", simulated=True)


def test_importing_it_loads_nothing_heavy():
    program = (
        "import sys, msdmt; print({'polars', 'numpy', 'torch', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


@pytest.mark.parametrize("name", [name for name in dir(msdmt) if name.islower()])
def test_each_function_documents_its_arguments(name):
    function = getattr(msdmt, name)
    for part in ("Args:", "Returns:", "Example:", *inspect.signature(function).parameters):
        assert part in function.__doc__


def as_pandas(frame):
    return pd.DataFrame(frame.to_dict(as_series=False))


@pytest.mark.parametrize(
    "form",
    [pl.DataFrame, pl.DataFrame.lazy, as_pandas, lambda f: as_pandas(f).set_index(f.columns[0])],
    ids=["Polars", "lazy", "pandas", "pandas with an index"],
)
def test_frames_read_as_files_do(logs, form):
    events, pay, daily, friends = map(form, tables().values())
    framed = msdmt.read_logs(
        events=events,
        payments=pay,
        portrait=daily,
        relations={"friend": {"path": friends, "source": "a", "target": "b"}},
        aliases={"path": form(pl.DataFrame({"uid": ["p1"], "device": ["d1"]})), "alias": "device"},
        player="uid",
        time="ts",
        event="name",
        amount="price",
        day="ds",
        until="2021-04-05",
    )
    assert_same(snapshot_at(framed, day(29)), snapshot_at(logs, day(29)))
    assert framed.payments.equals(logs.payments)


def test_a_frame_replaces_one_table_of_a_game(logs):
    doubled = tables()["pay.parquet"].with_columns(pl.col("price") * 2)
    changed = msdmt.read_logs(logs.game, payments=doubled, windows={"label": 3})
    assert changed.payments["amount"].sum() == 2 * logs.payments["amount"].sum()
    assert changed.game.windows.label == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda logs: msdmt.read_logs(), "events: this key is required"),
        (lambda logs: msdmt.read_logs(pl.DataFrame()), r"events=frame"),
        (lambda logs: msdmt.read_logs(events=[1], player="a", time="b"), "not list"),
        (lambda logs: msdmt.read_logs(logs.game, timezon="UTC"), "Did you mean 'timezone'"),
        (lambda logs: msdmt.train(logs, "16/03/2021"), "Write a date as 2021-03-16"),
        (lambda logs: msdmt.train(logs, row="msdmt_pluss"), "Unknown row"),
        (lambda logs: msdmt.compare(logs, seed=2), "Did you mean 'seeds'"),
    ],
)
def test_mistakes_are_explained(logs, call, message):
    with pytest.raises(msdmt.InputError, match=message):
        call(logs)


def test_compare_gives_the_table_and_each_player_s_forecasts(logs):
    found = msdmt.compare(logs, "2021-03-29", rows=["portrait", "recency"], seeds=2, **TINY)
    assert found.table.filter(metric="auc")["method", "runs"].rows() == [
        ("portrait", 2),
        ("recency", 2),
    ]
    errors = found.predictions.filter(method="portrait").group_by("seed")
    errors = errors.agg(mae=(pl.col("expected_payment") - pl.col("payment")).abs().mean())
    mae = found.table.filter(method="portrait", metric="mae")["mean"].item()
    assert errors["mae"].mean() == pytest.approx(mae)
    assert found.predictions.columns[:5] == ["game", "method", "seed", "cutoff", "player_id"]


def test_results_show_as_tables_and_say_that_they_are_simulated(logs):
    options = TINY | {"row": "recency"}
    model = msdmt.train(logs, **options)
    results = (
        msdmt.compare(logs, rows=["recency"], seeds=1),
        msdmt.backtest(logs, **options),
        msdmt.score(model, logs),
    )
    for result in results:
        html = result._repr_html_()
        assert "<table" in html and "(simulated)" in html and "<b>toy" not in html
        assert "(simulated)" in repr(result) and len(repr(result).splitlines()) < 100
    assert "recency of <b>toy (simulated)" in repr(model)
