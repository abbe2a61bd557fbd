"""A random fault of a random size leaves the result close to the clean one, or is refused."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from msdmt.data.cutoffs import scoring_cutoff, usable_cutoffs
from msdmt.data.labels import cohort, labels_at
from msdmt.errors import InputError
from tests.data.faults import DAYS, between, changed, clean, export, price, some, ts, uid

CLOSE = 0.2
"""Smaller faults hide in the daily ups and downs of a game of this size."""


def fault(kind, size, days, events, pay):
    """The tables after a fault that strikes the share `size` on `days`, and words that name it."""
    hit = some(size) & days
    again = pay.filter(hit).with_columns(ts + timedelta(seconds=2))
    return {
        "a server stops": lambda: (
            {"events": events.filter(~hit), "pay": pay.filter(~hit)},
            "lacks",
        ),
        "ids go missing": lambda: (
            {"events": changed(events, "uid", hit, None)},
            "lacks|no events",
        ),
        "orders go missing": lambda: ({"pay": pay.filter(~hit)}, "lacks"),
        "files overlap": lambda: (
            {"more": {"events2": events.filter(hit), "pay2": pay.filter(hit)}},
            "never refused",
        ),
        "orders repeat": lambda: ({"pay": pl.concat([pay, again])}, "repeats"),
        "amounts in cents": lambda: ({"pay": changed(pay, "price", hit, price * 100)}, "unit"),
        "one id for many": lambda: (
            {"events": changed(events, "uid", hit, pl.lit("unknown"))},
            "share it|lacks|no events",
        ),
        "ids in capitals": lambda: (
            {"pay": changed(pay, "uid", hit, uid.str.to_uppercase())},
            "never refused",
        ),
        "ids replaced": lambda: (
            {"events": changed(events, "uid", hit, "x" + uid)},
            "new ids|no events",
        ),
    }[kind]()


KINDS = [
    "a server stops",
    "ids go missing",
    "orders go missing",
    "files overlap",
    "orders repeat",
    "amounts in cents",
    "one id for many",
    "ids in capitals",
    "ids replaced",
]


def result(logs, scored, learned):
    """What a model is given: whom to score, and the rates of churn and spend that it learns."""
    labels = pl.concat(labels_at(logs, cutoff) for cutoff in learned)
    spend = labels["payment"].sort()[:-10].mean()  # forecasts withstand a few wild payments
    return len(cohort(logs, scored)), labels["churned"].mean(), spend


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_close_to_clean_or_refused(tmp_path, kind, seed):
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    size, length = rng.uniform(0.02, 1), rng.integers(1, 15)
    start = rng.choice([DAYS - length, rng.integers(14, DAYS - length)])
    days = between(int(start), int(start + length) + 0.5 * (start + length == DAYS))
    tables, words = fault(kind, size, days, *clean(seed % 2))
    try:
        logs = export(tmp_path, **tables, seed=seed % 2)
        cutoffs = scoring_cutoff(logs), usable_cutoffs(logs)[::-3][:6]
    except InputError as error:
        assert pl.Series([str(error)]).str.contains(words).item(), error
    else:
        right = result(export(tmp_path, seed=seed % 2), *cutoffs)
        assert result(logs, *cutoffs) == pytest.approx(right, rel=CLOSE), (size, start, length)
