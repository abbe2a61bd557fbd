"""What the heads predict, and the loss on it."""

from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from msdmt.model.settings import Task


class Objective(Protocol):
    """`targets` has a row per player: churned (0 or 1), and payment in money."""

    @property
    def heads(self) -> tuple[int, ...]:
        """The number of outputs of each head."""

    def prior(self, targets: Tensor) -> Tensor:
        """The best constant outputs, from which training starts."""

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor: ...


@dataclass(frozen=True)
class PaperObjective:
    """One output per task: the logit of churn, and `log1p(payment)`."""

    tasks: tuple[Task, ...]
    churn_weight: float

    @property
    def heads(self) -> tuple[int, ...]:
        return (1,) * len(self.tasks)

    def prior(self, targets: Tensor) -> Tensor:
        churn, payment = targets[:, 0].mean().logit(eps=1e-3), targets[:, 1].log1p().mean()
        return torch.stack([churn if task == "churn" else payment for task in self.tasks])

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        losses = [
            binary_cross_entropy_with_logits(output, targets[:, 0])
            if task == "churn"
            else mse_loss(output, targets[:, 1].log1p())
            for task, output in zip(self.tasks, outputs.T, strict=True)
        ]
        if len(losses) == 1:
            return losses[0]
        return self.churn_weight * losses[0] + (1 - self.churn_weight) * losses[1]
