"""`lightgbm`: gradient-boosted trees on the feature table, calibrated."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from msdmt.data.snapshot import Snapshot
from msdmt.features.names import Columns, is_money
from msdmt.features.table import Features
from msdmt.forecast.ensemble.blend import Blend
from msdmt.forecast.ensemble.explain import reasons
from msdmt.forecast.ensemble.hurdle import PARTS_OF_TASK, TITLES
from msdmt.forecast.ensemble.table import TrainingTable
from msdmt.forecast.ensemble.trees import Trees
from msdmt.forecast.method import Files, FitContext, Method, Summary
from msdmt.forecast.training_set import TrainingSet


class Parts(BaseModel):
    """What is saved beside the trees."""

    features: Features
    blend: Blend


@dataclass(frozen=True)
class LightGBM(Method):
    features: Features
    trees: Trees
    blend: Blend

    @classmethod
    def fit(cls, training: TrainingSet, context: FitContext) -> "LightGBM":
        table = TrainingTable.of(training)
        trees = Trees.fit(table, context.seed)
        return LightGBM(table.features, trees, Blend.fit([trees.outputs(table.values)], table))

    def _outputs(self, values: np.ndarray) -> list[np.ndarray]:
        return [self.trees.outputs(values)]

    def predict(self, snapshot: Snapshot, rows: np.ndarray) -> Columns:
        predicted = self.blend.forecasts(self._outputs(self.features.table(snapshot)[rows]))
        tail = self.features.tail
        return tail.with_own_records(predicted, snapshot.history, rows) if tail else predicted

    @property
    def sources(self) -> str:
        return "all, with full history"

    def save(self) -> Files:
        parts = Parts(features=self.features, blend=self.blend)
        return {"parts.json": parts.model_dump_json().encode(), **self.trees.save()}

    @classmethod
    def load(cls, files: Files) -> Self:
        parts = Parts.model_validate_json(files["parts.json"])
        return cls(parts.features, Trees.load(files), parts.blend)

    def inputs(self, snapshot: Snapshot) -> Columns:
        return dict(zip(self.features.names, self.features.table(snapshot).T, strict=True))

    def explain(self, snapshot: Snapshot) -> dict[str, pl.Series]:
        names, values = self.features.names, self.features.table(snapshot).copy()
        for number, name in enumerate(names):
            if is_money(name):  # a reason quotes what the player really paid
                values[:, number] = snapshot.history[name]
        return {
            task: reasons(self.trees, names, values, parts)
            for task, parts in PARTS_OF_TASK.items()
            if parts[0] in self.blend.learned
        }

    def summary(self) -> Summary:
        names, learned = self.features.names, self.blend.learned
        shares = {TITLES[n]: dict(zip(names, self.trees.shares(n), strict=True)) for n in learned}
        return Summary(importance=shares)
