"""The network of `msdmt_plus`: a zero-inflated log-normal head that corrects a linear model.

Started from nothing, a network overfits within an epoch or two and ends behind the linear model.
"""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from msdmt.data.snapshot import Snapshot
from msdmt.forecast.ensemble.hurdle import AMOUNT, PAY
from msdmt.forecast.ensemble.linear import Linear, Scaling
from msdmt.forecast.ensemble.table import TrainingTable
from msdmt.forecast.method import FitContext
from msdmt.model.network import Network
from msdmt.model.settings import Sources
from msdmt.model.training import Epoch, predict, train

NAME = "churn+payment"
SOURCES = Sources(portrait="lstm")
_INPUTS = 48
_TRAINING = {"epochs": 0.5, "patience": 0.5, "batch_size": 4}
"""Several cutoffs make an epoch long, so these settings are scaled."""
_SIGMAS = (0.1, 2.0)  # an unbounded sigma gives infinite means


@dataclass(frozen=True)
class ZeroInflatedLogNormal:
    """Churn; stay without paying; or pay a log-normal amount (Wang, Liu and Miao, 2019).

    `targets` holds churned, payment (0 if it is not learned from), the linear model's three
    outputs, then whether the player reaches the hurdle's paying part, and whether they paid. The
    network's outputs are what to add to the linear model's, and then sigma.
    """

    heads: tuple[int, ...] = (1, 3)

    def prior(self, targets: Tensor) -> Tensor:
        payers = targets[targets[:, 1] > 0]
        prior = targets.new_zeros(sum(self.heads))
        prior[AMOUNT] = (payers[:, 1].log() - payers[:, 2 + AMOUNT]).sum() / max(1, len(payers))
        return prior

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        churned, payment = targets[:, :2].T
        leaves, pays, mu = (outputs[:, :3] + targets[:, 2:5]).T
        may_pay, paid = targets[:, 5:].T
        sized, sigma = (payment > 0).float(), _sigma(outputs[:, 3])
        churn = binary_cross_entropy_with_logits(leaves, churned, reduction="none")
        pay = binary_cross_entropy_with_logits(pays, paid, reduction="none")
        surprise = (torch.where(payment > 0, payment, 1).log() - mu) / sigma
        return (churn + may_pay * pay + sized * (sigma.log() + surprise**2 / 2)).mean()


@dataclass(frozen=True)
class Neural:
    scaling: Scaling
    linear: Linear
    inputs: list[int]
    """The scaled columns that the network reads."""
    network: Network
    curve: list[Epoch] = field(default_factory=list)

    @classmethod
    def fit(cls, table: TrainingTable, importance: np.ndarray, context: FitContext) -> Self:
        """The network reads the most important features; the linear model reads them all."""
        scaling = Scaling.fit(table)
        scaled = scaling.apply(table.values)
        linear = Linear.fit(scaled, table.parts, ~table.validation)
        inputs = np.argsort(-importance[scaling.columns], kind="stable")[:_INPUTS].tolist()
        labels, ordinary = table.training.labels, table.training.ordinary
        churned, payment = labels.select("churned", "payment").fill_null(0).to_numpy().T
        may_pay = table.parts[PAY].rows if PAY in table.parts else 1 - churned
        targets = np.c_[
            churned, payment * ordinary, linear.outputs(scaled), may_pay, payment > 0
        ].astype(np.float32)
        settings = context.settings
        resized = {k: math.ceil(by * getattr(settings.training, k)) for k, by in _TRAINING.items()}
        network, curve = train(
            _as_snapshot(scaled[:, inputs]),
            targets,
            table.validation,
            SOURCES,
            ZeroInflatedLogNormal(),
            settings.network,
            settings.training.model_copy(update=resized),
            context.seed,
            context.device,
            partial(context.on_epoch, NAME),
        )
        return cls(scaling, linear, inputs, network.cpu(), curve)

    def outputs(self, table: np.ndarray) -> np.ndarray:
        scaled = self.scaling.apply(table)
        changes = predict(self.network, _as_snapshot(scaled[:, self.inputs]))
        changes[:, AMOUNT] += _sigma(torch.from_numpy(changes[:, 3])).numpy() ** 2 / 2
        return self.linear.outputs(scaled) + changes[:, :3]


def _sigma(output: Tensor) -> Tensor:
    low, high = _SIGMAS
    return low + (high - low) * output.sigmoid()


def _as_snapshot(values: np.ndarray) -> Snapshot:
    """A portrait of one day. Sequences and graphs come in as pattern rates and neighbour means."""
    events, lengths = np.zeros(0, np.uint16), np.zeros((len(values), 1), np.int64)
    return Snapshot([""] * len(values), [], values[:, None], [], events, lengths, {})
