"""LightGBM on the analyst's table: a booster per step."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import lightgbm as lgb
import numpy as np
import polars as pl

from msdmt.forecast.ensemble.hurdle import STEPS, Step
from msdmt.forecast.training_set import TrainingSet

_FILES = [f"trees-{step}.txt" for step in STEPS]
_MOST_ROUNDS = 600
_PATIENCE = 25
_SETTINGS: dict[str, Any] = {
    "learning_rate": 0.1,
    "num_leaves": 15,
    "feature_fraction": 0.3,
    "extra_trees": True,
    "lambda_l2": 20,
    "max_bin": 63,
    "bin_construct_sample_cnt": 30_000,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


@dataclass(frozen=True)
class Trees:
    boosters: dict[int, lgb.Booster]

    @classmethod
    def fit(cls, lessons: TrainingSet, seed: int) -> Self:
        return cls({n: _boost(lessons, step, seed) for n, step in lessons.steps.items()})

    def files(self) -> dict[str, bytes]:
        return {_FILES[step]: own.model_to_string().encode() for step, own in self.boosters.items()}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        texts = {step: files[name].decode() for step, name in enumerate(_FILES) if name in files}
        return cls({step: lgb.Booster(model_str=text) for step, text in texts.items()})

    def outputs(self, table: np.ndarray) -> np.ndarray:
        outputs = np.zeros((len(table), len(STEPS)))
        for step, booster in self.boosters.items():
            outputs[:, step] = booster.predict(table, raw_score=True, num_threads=_threads())
        return outputs

    def contributions(self, table: np.ndarray, step: int) -> np.ndarray:
        """[players, features]: how far each feature moves the step's output (TreeSHAP)."""
        shares = self.boosters[step].predict(table, pred_contrib=True, num_threads=_threads())
        return np.asarray(shares)[:, :-1]

    def importance(self, step: int) -> np.ndarray:
        """Each feature's share of what the step's trees gained."""
        gain = self.boosters[step].feature_importance("gain")
        return gain / (gain.sum() or 1)

    def worth(self) -> np.ndarray:
        """Each feature's importance at the step where it is greatest."""
        return np.max([self.importance(step) for step in self.boosters], axis=0)


def _boost(lessons: TrainingSet, step: Step, seed: int) -> lgb.Booster:
    training, validation = step.rows & ~lessons.validation, step.rows & lessons.validation
    settings = _SETTINGS | {
        "objective": "gamma" if step.is_amount else "binary",
        "metric": "gamma" if step.is_amount else "binary_logloss",
        "min_data_in_leaf": int(np.clip(training.sum() // 40, 5, 50)),
        "seed": seed,
        "num_threads": _threads(),
    }
    data = lgb.Dataset(lessons.table[training], step.outcome[training], params=settings)
    if not validation.any():  # nothing could say when to stop
        return lgb.train(settings, data, 1)
    check = data.create_valid(lessons.table[validation], step.outcome[validation])
    stop = lgb.early_stopping(_PATIENCE, verbose=False)
    return lgb.train(settings, data, _MOST_ROUNDS, [check], callbacks=[stop])


def _threads() -> int:
    """LightGBM would take every core, whatever share this worker was given."""
    return pl.thread_pool_size()
