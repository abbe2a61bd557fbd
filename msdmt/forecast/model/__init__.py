"""The model that `train` saves: any row, fitted, with a card that says what it was trained on."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Self

import numpy as np

from msdmt.data.logs import Logs
from msdmt.errors import InputError
from msdmt.features.names import PATTERN, PORTRAIT, STEADY
from msdmt.forecast.experiment import Predictor
from msdmt.forecast.method import FitContext, Method
from msdmt.forecast.model.card import FILE, Card, Reference, Shape
from msdmt.forecast.model.drift import reference
from msdmt.forecast.model.store import read_files, write_files
from msdmt.forecast.training_set import TrainingSet

_WATCHED = 6


@dataclass(frozen=True, repr=False)
class Model:
    """A fitted model, from `msdmt.train` or `Model.load`. Pass it to `msdmt.score`."""

    card: Card
    predictor: Predictor

    @classmethod
    def fit(
        cls, logs: Logs, row: str, cutoffs: list[date], training: TrainingSet, context: FitContext
    ) -> Self:
        predictor = Predictor.fit(training, context)
        predicted = predictor.predict(training.snapshots[0], training.validation[training.age == 0])
        if not predicted.keys() & {"churn_probability", "pay_probability"}:
            raise InputError(
                f"{row} has nothing to learn up to the cutoff {cutoffs[0]}. Churn needs players "
                "who leave and players who stay, and payment needs payers. Use more logs, or "
                "another `windows.label` or row."
            )
        variance, swing = 0.0, 0.0
        if "pay_probability" in predicted:
            variance, swing = _uncertainty(training, predictor)
        card = Card(
            row=row,
            game=logs.game.name,
            simulated=logs.game.simulated,
            shape=Shape.of(logs.game),
            first_day=logs.first_day,
            cutoffs=cutoffs,
            label_days=logs.game.windows.label,
            portrait=logs.portrait_features,
            events=sorted({name for each in training.snapshots for name in each.event_names}),
            references=_references(predictor.method, training),
            amount_variance=variance,
            revenue_swing=swing,
        )
        return cls(card, predictor)

    def save(self, folder: str | Path) -> None:
        """Write the model as JSON, safetensors and LightGBM text, with no pickle and no player id.

        Args:
            folder: Where to save it. An older model of the same game there is replaced.

        Raises:
            InputError: If the folder holds anything else.
        """
        card = self.card.model_dump_json(indent=1).encode()
        write_files(Path(folder), {FILE: card, **self.predictor.save()})

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Open a saved model. This runs no code that the folder names.

        Args:
            folder: The model's folder, or the `--out` of `msdmt train`.

        Raises:
            InputError: If the folder holds no model, or a damaged one.
        """
        files = read_files(Path(folder))
        card = Card.model_validate_json(files[FILE])
        return cls(card, Predictor.load(card.method, files))

    def __repr__(self) -> str:
        card = self.card
        game = f"{card.game} (simulated)" if card.simulated else card.game
        return f"<Model: {card.row} of {game}, with labels up to {card.labels_until}>"


def _references(method: Method, training: TrainingSet) -> dict[str, Reference]:
    """For the steady features, and the portrait columns and patterns that matter most."""
    columns, parts = method.inputs(training.snapshots[0]), method.summary().importance.values()
    shares = {name: max((part.get(name, 0) for part in parts), default=0) for name in columns}
    own = [n for n in columns if shares[n] and (n.startswith(PORTRAIT) or n.endswith(PATTERN))]
    watched = [*STEADY, *sorted(own, key=lambda name: -shares[name])[:_WATCHED]]
    return {name: reference(columns[name]) for name in watched if name in columns}


def _uncertainty(training: TrainingSet, predictor: Predictor) -> tuple[float, float]:
    """The relative variance of a payer's amount, and the spread of log revenue between cutoffs."""
    payment = training.labels["payment"].to_numpy()
    paid, amounts = (payment > 0) & training.ordinary, []
    for age, snapshot in enumerate(training.snapshots):
        if (rows := paid[training.age == age]).any():
            predicted = predictor.predict(snapshot, rows)
            amounts.append(predicted["expected_payment"] / predicted["pay_probability"].clip(1e-12))
    amount = np.concatenate(amounts)
    variance = ((payment[paid] - amount) ** 2).sum() / (amount**2).sum()
    takings = np.bincount(training.age, payment * paid) / np.bincount(training.age)
    return float(variance), float(np.log(takings[takings > 0]).std())
