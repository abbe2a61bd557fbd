"""`msdmt_plus`: a network, trees and a linear model on one table, blended and calibrated."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from msdmt.forecast.blend import Blend
from msdmt.forecast.features import Features
from msdmt.forecast.lessons import Lessons
from msdmt.forecast.linear import Linear, Scaling
from msdmt.forecast.neural import fit_network, network_outputs
from msdmt.forecast.trees import Trees
from msdmt.model.network import Network
from msdmt.model.space import Hyperparameters
from msdmt.model.training import Epoch


@dataclass(frozen=True)
class Plus:
    features: Features
    scaling: Scaling
    trees: Trees
    linear: Linear
    network: Network
    blend: Blend
    curve: list[Epoch] = field(default_factory=list)

    @classmethod
    def fit(
        cls, lessons: Lessons, settings: Hyperparameters, seed: int = 0, device: str = "cpu"
    ) -> Self:
        scaling = Scaling.fit(lessons)
        scaled = scaling.apply(lessons.table)
        trees = Trees.fit(lessons, seed)
        linear = Linear.fit(scaled, lessons.steps, ~lessons.validation)
        network, curve = fit_network(lessons, scaled, settings, seed, device)
        blend = Blend.fit(_outputs(trees, linear, network, lessons.table, scaled), lessons)
        return cls(lessons.features, scaling, trees, linear, network, blend, curve)

    def forecasts(self, table: np.ndarray) -> dict[str, np.ndarray]:
        """For the rows of `features.table`."""
        scaled = self.scaling.apply(table)
        return self.blend.forecasts(_outputs(self.trees, self.linear, self.network, table, scaled))


def _outputs(
    trees: Trees, linear: Linear, network: Network, table: np.ndarray, scaled: np.ndarray
) -> list[np.ndarray]:
    return [trees.outputs(table), linear.outputs(scaled), network_outputs(network, scaled)]
