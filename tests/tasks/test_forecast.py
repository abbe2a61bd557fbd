import pytest

from msdmt.data.splits import Split
from msdmt.forecast.ensemble.trees import Trees
from msdmt.forecast.predictions import Predictions
from msdmt.forecast.rows import SHARE_TREES
from tasks import forecast
from tests.data.games import day
from tests.forecast.toy import TINY, toy


@pytest.mark.parametrize("name", SHARE_TREES)
def test_shared_trees_give_the_same_fit_and_are_not_fitted_again(tmp_path, monkeypatch, name):
    def make(stage, **arguments):
        return stage.produce(stage.folder(arguments), arguments)

    monkeypatch.setenv("MSDMT_HOME", str(tmp_path / "home"))
    logs = toy(tmp_path)
    sheet = make(forecast.sheet, logs=logs.folder, cutoff=day(29))
    lessons = {"training": [sheet], "split": Split(seed=1)}
    exam = {"name": name, "test": sheet, "settings": TINY, "device": "cpu", **lessons}
    alone = Predictions.load(make(forecast.method, **exam, trees=None))
    trees = make(forecast.trees, **lessons)
    monkeypatch.delattr(Trees, "fit")
    assert Predictions.load(make(forecast.method, **exam, trees=trees)).test.equals(alone.test)
