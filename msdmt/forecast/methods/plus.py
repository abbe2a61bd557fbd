"""`msdmt_plus`: the trees of `lightgbm` and a network on the same table, blended and calibrated."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from msdmt.forecast.ensemble.blend import Blend
from msdmt.forecast.ensemble.hurdle import TITLES
from msdmt.forecast.ensemble.linear import Linear, Scaling
from msdmt.forecast.ensemble.neural import NAME, SOURCES, Neural, ZeroInflatedLogNormal
from msdmt.forecast.ensemble.table import TrainingTable
from msdmt.forecast.ensemble.trees import Trees
from msdmt.forecast.method import Files, FitContext, Summary
from msdmt.forecast.methods.lightgbm import LightGBM, Parts
from msdmt.forecast.predictions import Curves
from msdmt.forecast.training_set import TrainingSet
from msdmt.model.inputs import Preprocessor
from msdmt.model.network import Network
from msdmt.model.settings import NetworkSettings


class _PlusParts(Parts):
    scaling: Scaling
    linear: Linear
    inputs: list[int]
    encoding: Preprocessor
    sizes: NetworkSettings


@dataclass(frozen=True)
class Plus(LightGBM):
    neural: Neural

    @classmethod
    def fit(cls, training: TrainingSet, context: FitContext) -> LightGBM:
        base = context.base if isinstance(context.base, LightGBM) else None
        table = TrainingTable.of(training, base.features if base else None)
        if not table.parts:  # nothing can be learned
            return LightGBM.fit(training, context)
        trees = base.trees if base else Trees.fit(table, context.seed)
        neural = Neural.fit(table, trees.importance(), context)
        blend = Blend.fit([trees.outputs(table.values), neural.outputs(table.values)], table)
        return cls(table.features, trees, blend, neural)

    def _outputs(self, values: np.ndarray) -> list[np.ndarray]:
        return [self.trees.outputs(values), self.neural.outputs(values)]

    @property
    def curves(self) -> Curves:
        return {NAME: [(*epoch,) for epoch in self.neural.curve]}

    def save(self) -> Files:
        neural = self.neural
        parts = _PlusParts(
            features=self.features,
            blend=self.blend,
            scaling=neural.scaling,
            linear=neural.linear,
            inputs=neural.inputs,
            encoding=neural.network.preprocessor,
            sizes=neural.network.settings,
        )
        weights = {"network.safetensors": neural.network.to_bytes()}
        return {"parts.json": parts.model_dump_json().encode(), **weights, **self.trees.save()}

    @classmethod
    def load(cls, files: Files) -> Self:
        parts = _PlusParts.model_validate_json(files["parts.json"])
        network = Network(SOURCES, parts.encoding, parts.sizes, ZeroInflatedLogNormal().heads)
        network = network.with_weights(files["network.safetensors"])
        neural = Neural(parts.scaling, parts.linear, parts.inputs, network)
        return cls(parts.features, Trees.load(files), parts.blend, neural)

    def summary(self) -> Summary:
        trees, network = self.blend.weights
        weights = {
            TITLES[n]: {"Trees": trees[n], "Network": network[n]} for n in self.blend.learned
        }
        return replace(super().summary(), weights=weights)
