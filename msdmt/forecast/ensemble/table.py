"""A training set as one feature table, with the outcome of each part of the hurdle model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from msdmt.features.table import Features
from msdmt.forecast.ensemble.hurdle import HurdlePart, parts_of
from msdmt.forecast.training_set import TrainingSet


@dataclass(frozen=True)
class TrainingTable:
    training: TrainingSet
    features: Features
    values: np.ndarray
    parts: dict[int, HurdlePart]

    @classmethod
    def of(cls, training: TrainingSet, features: Features | None = None) -> Self:
        learning = ~training.validation
        features = features or Features.fit(
            training.snapshots[0], learning[training.age == 0], training.tail
        )
        parts = parts_of(training.labels, learning, training.ordinary)
        return cls(training, features, features.stacked(training.snapshots), parts)

    @property
    def validation(self) -> np.ndarray:
        return self.training.validation
