"""The model that `train` ships, saved as safetensors, LightGBM text and JSON."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.torch
from pydantic import BaseModel

from msdmt.data.logs import Logs
from msdmt.features.history import STEADY
from msdmt.features.table import PATTERN, PORTRAIT, Features
from msdmt.forecast.ensemble.blend import Blend
from msdmt.forecast.ensemble.hurdle import AMOUNT
from msdmt.forecast.ensemble.linear import Linear, Scaling
from msdmt.forecast.ensemble.neural import SOURCES, Neural, ZeroInflatedLogNormal
from msdmt.forecast.ensemble.plus import Plus
from msdmt.forecast.ensemble.trees import Trees
from msdmt.forecast.model import card
from msdmt.forecast.model.card import Card, Shape
from msdmt.forecast.model.drift import reference
from msdmt.forecast.model.store import read_files, write_files
from msdmt.forecast.training_set import TrainingSet
from msdmt.model.inputs import Preprocessor
from msdmt.model.network import Network
from msdmt.model.settings import NetworkSettings
from msdmt.model.space import Hyperparameters

_WATCHED = 6


class _Parts(BaseModel):
    """Everything in `Plus` but the network's weights and the trees."""

    features: Features
    scaling: Scaling
    linear: Linear
    inputs: list[int]
    blend: Blend
    encoding: Preprocessor
    sizes: NetworkSettings


@dataclass(frozen=True)
class Model:
    card: Card
    plus: Plus
    sizes: NetworkSettings

    @classmethod
    def fit(
        cls, logs: Logs, lessons: TrainingSet, settings: Hyperparameters, seed: int, device: str
    ) -> Self:
        plus = Plus.fit(lessons, Trees.fit(lessons, seed), settings, seed, device)
        return cls(_card(logs, lessons, plus), plus, settings.network)

    def save(self, folder: str | Path) -> None:
        """Replaces an older model there, and nothing else."""
        plus = self.plus
        parts = _Parts(
            features=plus.features,
            scaling=plus.neural.scaling,
            linear=plus.neural.linear,
            inputs=plus.neural.inputs,
            blend=plus.blend,
            encoding=plus.neural.network.encoding,
            sizes=self.sizes,
        )
        files = {
            card.FILE: self.card.model_dump_json(indent=1).encode(),
            "parts.json": parts.model_dump_json().encode(),
            "network.safetensors": safetensors.torch.save(plus.neural.network.state_dict()),
        }
        write_files(Path(folder), files | plus.trees.files())

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        files = read_files(Path(folder))
        parts = _Parts.model_validate_json(files["parts.json"])
        network = Network(SOURCES, parts.encoding, parts.sizes, ZeroInflatedLogNormal().heads)
        network.load_state_dict(safetensors.torch.load(files["network.safetensors"]))
        neural = Neural(parts.scaling, parts.linear, parts.inputs, network)
        plus = Plus(parts.features, Trees.from_files(files), neural, parts.blend)
        return cls(Card.model_validate_json(files[card.FILE]), plus, parts.sizes)


def _card(logs: Logs, lessons: TrainingSet, plus: Plus) -> Card:
    names, newest = plus.features.names, lessons.table_of(lessons.sheets[0])
    variance, swing = _uncertainty(lessons, plus)
    return Card(
        game=logs.game.name,
        simulated=logs.game.simulated,
        shape=Shape.of(logs.game),
        first_day=logs.first_day,
        cutoffs=[sheet.cutoff for sheet in lessons.sheets],
        label_days=logs.game.windows.label,
        portrait=logs.portrait_features,
        events=sorted({name for sheet in lessons.sheets for name in sheet.snapshot.event_names}),
        references={name: reference(newest[:, names.index(name)]) for name in _watched(plus)},
        amount_variance=variance,
        revenue_swing=swing,
    )


def _watched(plus: Plus) -> list[str]:
    """The steady habits, and the portrait columns and patterns that the trees lean on most."""
    names = plus.features.names
    gain = plus.trees.worth()
    ranked = [names[number] for number in np.argsort(-gain) if gain[number]]
    own = [name for name in ranked if name.startswith(PORTRAIT) or name.endswith(PATTERN)]
    return [name for name in STEADY if name in names] + own[:_WATCHED]


def _uncertainty(lessons: TrainingSet, plus: Plus) -> tuple[float, float]:
    if AMOUNT not in lessons.steps:
        return 0.0, 0.0
    paid, payment = lessons.steps[AMOUNT].rows, lessons.steps[AMOUNT].outcome
    predicted = plus.forecasts(lessons.table[paid])
    amount = predicted["expected_payment"] / predicted["pay_probability"].clip(min=1e-12)
    variance = ((payment[paid] - amount) ** 2).sum() / (amount**2).sum()
    takings = np.bincount(lessons.period, payment * paid) / np.bincount(lessons.period)
    return float(variance), float(np.log(takings[takings > 0]).std())
