"""A random fault of a random size leaves the result close to the clean one, or is refused."""

import re
from functools import cache

import numpy as np
import polars as pl
import pytest

from msdmt.data.cutoffs import scoring_cutoff, usable_cutoffs
from msdmt.data.labels import cohort, labels_at
from msdmt.errors import InputError
from tests.data.faults import DAYS, KINDS, between, export, faulty

CLOSE = 0.15
"""Smaller faults hide in the daily ups and downs of a game of this size."""


@pytest.fixture(scope="module")
def clean_logs(tmp_path_factory):
    return cache(lambda seed: export(tmp_path_factory.mktemp("clean"), seed=seed))


def result(logs, scored, learned):
    """What a model is given: whom to score, and the rates of churn and spend that it learns."""
    labels = pl.concat(labels_at(logs, cutoff) for cutoff in learned)
    spend = labels["payment"].sort()[:-10].mean()  # forecasts withstand a few wild payments
    return len(cohort(logs, scored)), labels["churned"].mean(), spend


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_close_to_clean_or_refused(tmp_path, clean_logs, kind, seed):
    rng = np.random.default_rng([seed, list(KINDS).index(kind)])
    size, length = rng.uniform(0.02, 1), rng.integers(1, 15)
    if kind == "a column knows the future":  # a noisier one is not caught, and tells less
        size = 1 - size / 20
    start = rng.choice([DAYS - length, rng.integers(14, DAYS - length)])
    days = between(int(start), int(start + length) + 0.5 * (start + length == DAYS))
    try:
        logs = export(tmp_path, **faulty(kind, size, days, seed % 2), seed=seed % 2)
        cutoffs = scoring_cutoff(logs), usable_cutoffs(logs)[::-3][:6]
    except InputError as error:
        assert KINDS[kind] and re.search(KINDS[kind], str(error)), error
    else:
        right = result(clean_logs(seed % 2), *cutoffs)
        assert result(logs, *cutoffs) == pytest.approx(right, rel=CLOSE), (size, start, length)
        assert "total" not in logs.portrait_features
