"""`msdmt_plus`: trees and a network on one table, blended and calibrated."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from msdmt.features.table import Features
from msdmt.forecast.ensemble.blend import Blend
from msdmt.forecast.ensemble.neural import Neural
from msdmt.forecast.ensemble.trees import Trees
from msdmt.forecast.training_set import TrainingSet
from msdmt.model.space import Hyperparameters


@dataclass(frozen=True)
class Plus:
    features: Features
    trees: Trees
    neural: Neural
    blend: Blend

    @classmethod
    def fit(
        cls, lessons: TrainingSet, trees: Trees, settings: Hyperparameters, seed: int, device: str
    ) -> Self:
        neural = Neural.fit(lessons, trees.worth(), settings, seed, device)
        blend = Blend.fit([trees.outputs(lessons.table), neural.outputs(lessons.table)], lessons)
        return cls(lessons.features, trees, neural, blend)

    def forecasts(self, table: np.ndarray) -> dict[str, np.ndarray]:
        """For the rows of `features.table`."""
        return self.blend.forecasts([self.trees.outputs(table), self.neural.outputs(table)])
