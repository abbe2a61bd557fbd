"""The paper's rows: one network for both tasks, or one for each."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from msdmt.data.snapshot import Snapshot
from msdmt.features.names import PEAK_PERIOD, Columns
from msdmt.features.whales import Tail
from msdmt.forecast.method import Files, FitContext, Method
from msdmt.forecast.predictions import Curves
from msdmt.forecast.training_set import TrainingSet
from msdmt.model.inputs import Preprocessor
from msdmt.model.network import Network
from msdmt.model.objective import PaperObjective
from msdmt.model.settings import NetworkSettings, Sources
from msdmt.model.tasks import TASKS
from msdmt.model.training import predict, train


class _Parts(BaseModel):
    """Everything but the weights."""

    sources: Sources
    sizes: NetworkSettings
    features: list[str]
    """The portrait's columns, in the order that the networks read them."""
    largest: dict[str, float]
    """Each task's largest label in training."""
    preprocessors: dict[str, Preprocessor]


@dataclass(frozen=True)
class Networks(Method):
    parts: _Parts
    networks: dict[str, Network]
    """By the names of their tasks, joined by `+`."""
    learning_curves: Curves = field(default_factory=dict)

    @classmethod
    def fit(cls, training: TrainingSet, context: FitContext) -> Self:
        sources, settings = context.recipe.sources, context.settings
        snapshot, labels = Snapshot.stack(training.snapshots), _labels(training)
        seen = labels.filter(~training.validation)
        networks, curves = {}, Curves()
        for names in context.recipe.networks:
            tasks = [TASKS[n] for n in names if TASKS[n].learnable(seen[TASKS[n].label].to_numpy())]
            if not tasks:
                continue
            key = "+".join(task.name for task in tasks)
            networks[key], curve = train(
                snapshot,
                labels.select(task.label for task in tasks).to_numpy(writable=True),
                training.validation,
                sources,
                PaperObjective(tasks, settings.training.churn_weight),
                settings.network,
                settings.training,
                context.seed,
                context.device,
                partial(context.on_epoch, key),
            )
            curves[key] = [(*epoch,) for epoch in curve]
        parts = _Parts(
            sources=sources,
            sizes=settings.network,
            features=snapshot.features,
            largest={name: seen[task.label].to_numpy().max() for name, task in TASKS.items()},
            preprocessors={key: network.preprocessor for key, network in networks.items()},
        )
        return cls(parts, networks, curves)

    def predict(self, snapshot: Snapshot, rows: np.ndarray) -> Columns:
        if snapshot.features != self.parts.features:  # a later export may have more columns
            columns = [snapshot.features.index(name) for name in self.parts.features]
            snapshot = replace(snapshot, portrait=snapshot.portrait[:, :, columns])
        return {
            TASKS[name].prediction: TASKS[name].decode(output, self.parts.largest[name])
            for key, network in self.networks.items()
            for name, output in zip(key.split("+"), predict(network, snapshot, rows).T, strict=True)
        }

    @property
    def sources(self) -> str:
        return str(self.parts.sources)

    @property
    def curves(self) -> Curves:
        return self.learning_curves

    def save(self) -> Files:
        return {"parts.json": self.parts.model_dump_json().encode()} | {
            f"network-{number}.safetensors": network.to_bytes()
            for number, network in enumerate(self.networks.values())
        }

    @classmethod
    def load(cls, files: Files) -> Self:
        parts, networks = _Parts.model_validate_json(files["parts.json"]), {}
        for number, (key, preprocessor) in enumerate(parts.preprocessors.items()):
            network = Network(parts.sources, preprocessor, parts.sizes, [1] * len(key.split("+")))
            networks[key] = network.with_weights(files[f"network-{number}.safetensors"])
        return cls(parts, networks)


def _labels(training: TrainingSet) -> pl.DataFrame:
    """As float32, and with a usual payment in place of a wild one."""
    paid = training.labels["payment"].fill_null(0).to_numpy()
    if tail := Tail.fit(training.labels, {PEAK_PERIOD: paid}, ~training.validation):
        paid = np.where(tail.outsized({PEAK_PERIOD: paid}), tail.usual, paid)
    labels = training.labels.with_columns(payment=paid)
    return labels.select(task.label for task in TASKS.values()).cast(pl.Float32)
