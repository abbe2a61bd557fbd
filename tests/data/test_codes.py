import numpy as np
import polars as pl
import pytest

from msdmt.data.codes import distinct, place_in, stable_order


@pytest.mark.parametrize("stretch", [1, 3, 50])
@pytest.mark.parametrize("count", [0, 1, 400])
def test_the_order_is_numpys(count, stretch):
    keys = np.random.default_rng(0).integers(0, 20, count).repeat(stretch)
    np.testing.assert_array_equal(stable_order(keys), np.argsort(keys, kind="stable"))


@pytest.mark.parametrize("repeats", [1, 5000])
def test_distinct_values_among_many_others(repeats):
    others = pl.Series(range(1000)).cast(pl.String).cast(pl.Categorical)
    column = pl.concat([others[-2:], pl.Series([None], dtype=pl.Categorical)] * repeats)
    assert distinct(column).sort().to_list() == ["998", "999"]


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
def test_strangers_have_no_place(kind):
    column = pl.Series(["b", "new", "a", "b"], dtype=kind)
    assert place_in(pl.Series(["a", "b", "idle"]), column).tolist() == [1, -1, 0, 1]
    assert place_in(pl.Series(dtype=pl.String), column).tolist() == [-1] * 4
