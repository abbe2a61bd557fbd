"""LightGBM on the feature table: a booster per part."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import lightgbm as lgb
import numpy as np
import polars as pl

from msdmt.forecast.ensemble.hurdle import PARTS, HurdlePart
from msdmt.forecast.ensemble.table import TrainingTable

_FILES = [f"trees-{part}.txt" for part in PARTS]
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
    def fit(cls, table: TrainingTable, seed: int) -> Self:
        return cls({n: _boost(table, part, seed) for n, part in table.parts.items()})

    def save(self) -> dict[str, bytes]:
        return {_FILES[part]: own.model_to_string().encode() for part, own in self.boosters.items()}

    @classmethod
    def load(cls, files: Mapping[str, bytes]) -> Self:
        texts = {part: files[name].decode() for part, name in enumerate(_FILES) if name in files}
        return cls({part: lgb.Booster(model_str=text) for part, text in texts.items()})

    def outputs(self, table: np.ndarray) -> np.ndarray:
        outputs = np.zeros((len(table), len(PARTS)))
        for part, booster in self.boosters.items():
            outputs[:, part] = booster.predict(table, raw_score=True, num_threads=_threads())
        return outputs

    def contributions(self, table: np.ndarray, part: int) -> np.ndarray:
        """[players, features]: how far each feature moves the part's output (TreeSHAP)."""
        shares = self.boosters[part].predict(table, pred_contrib=True, num_threads=_threads())
        return np.asarray(shares)[:, :-1]

    def shares(self, part: int) -> np.ndarray:
        """Each feature's share of what the part's trees gained."""
        gain = self.boosters[part].feature_importance("gain")
        return gain / (gain.sum() or 1)

    def importance(self) -> np.ndarray:
        """Each feature's share of the gain, in the part where that is greatest."""
        return np.max([self.shares(part) for part in self.boosters], axis=0)


def _boost(table: TrainingTable, part: HurdlePart, seed: int) -> lgb.Booster:
    training, validation = part.rows & ~table.validation, part.rows & table.validation
    settings = _SETTINGS | {
        "objective": "gamma" if part.is_amount else "binary",
        "metric": "gamma" if part.is_amount else "binary_logloss",
        "min_data_in_leaf": int(np.clip(training.sum() // 40, 5, 50)),
        "seed": seed,
        "num_threads": _threads(),
    }
    data = lgb.Dataset(table.values[training], part.outcome[training], params=settings)
    if not validation.any():  # nothing could say when to stop
        return lgb.train(settings, data, 1)
    check = data.create_valid(table.values[validation], part.outcome[validation])
    stop = lgb.early_stopping(_PATIENCE, verbose=False)
    return lgb.train(settings, data, _MOST_ROUNDS, [check], callbacks=[stop])


def _threads() -> int:
    """LightGBM would take every core, whatever share this worker was given."""
    return pl.thread_pool_size()
