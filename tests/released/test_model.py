"""Models saved in every released format give the scores that they gave then."""

import polars as pl
from polars.testing import assert_frame_equal

from msdmt.data.reading import read_logs
from msdmt.forecast.model import Model, store
from msdmt.forecast.scoring import score
from tests.manual import STORED

FORMATS = sorted(STORED.glob("format-*"))


def test_models_of_every_released_format_score_as_they_did():
    assert len(FORMATS) == store.FORMAT_VERSION
    for folder in FORMATS:
        scores = score(Model.load(folder), read_logs(folder / "game.yaml")).table
        wanted = pl.read_csv(folder / "scores.csv")
        assert_frame_equal(scores.select(wanted.columns), wanted, rel_tol=1e-3)
