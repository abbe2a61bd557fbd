"""What the heads predict, and the loss on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional

from msdmt.model.tasks import Task


class Objective(Protocol):
    """`targets` has a row per player, in whatever form the objective needs."""

    @property
    def heads(self) -> tuple[int, ...]:
        """The number of outputs of each head."""

    def prior(self, targets: Tensor) -> Tensor:
        """The best constant outputs, from which training starts."""

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor: ...


@dataclass(frozen=True)
class PaperObjective:
    """A head per task, with one output. `targets` has each task's label, in order."""

    tasks: Sequence[Task]
    churn_weight: float

    @property
    def heads(self) -> tuple[int, ...]:
        return (1,) * len(self.tasks)

    def prior(self, targets: Tensor) -> Tensor:
        pairs = zip(self.tasks, targets.T, strict=True)
        return torch.stack([task.prior(task.target(labels)) for task, labels in pairs])

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        first, *others = (
            getattr(functional, task.loss)(output, task.target(labels))
            for task, output, labels in zip(self.tasks, outputs.T, targets.T, strict=True)
        )
        if not others:
            return first
        return self.churn_weight * first + (1 - self.churn_weight) * sum(others) / len(others)
