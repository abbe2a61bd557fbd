"""The prediction tasks. Each is a value that says how it is labelled, learned and judged."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

if TYPE_CHECKING:  # tables and reports use the tasks too, and have no need of torch
    from torch import Tensor


@dataclass(frozen=True)
class Task:
    name: str
    table: str
    """The table of game.yaml that it needs."""
    label: str
    """Its column in the labels."""
    prediction: str
    """Its column in the predictions."""
    learnable: Callable[[np.ndarray], bool]
    """Whether these training labels hold anything to learn."""
    target: Callable[[Tensor], Tensor]
    """What a network's head is trained on, from the label."""
    loss: str
    """A function of `torch.nn.functional`, of the head's output and the target."""
    prior: Callable[[Tensor], Tensor]
    """The best constant output for these targets, from which training starts."""
    decode: Callable[[np.ndarray, float], np.ndarray]
    """The prediction, from the head's output and the largest label in training."""
    metrics: tuple[str, ...]
    """Those in the paper's tables."""
    headline: str
    """The metric that ranks methods."""


CHURN = Task(
    name="churn",
    table="events",
    label="churned",
    prediction="churn_probability",
    learnable=lambda churned: bool(0 < churned.mean() < 1),
    target=lambda churned: churned,
    loss="binary_cross_entropy_with_logits",
    prior=lambda targets: targets.mean().logit(eps=1e-3),
    decode=lambda logits, _: expit(logits),
    metrics=("acc", "auc", "f1"),
    headline="auc",
)
PAYMENT = Task(
    name="payment",
    table="payments",
    label="payment",
    prediction="expected_payment",
    learnable=lambda paid: bool(paid.any()),
    target=lambda paid: paid.log1p(),
    loss="mse_loss",
    prior=lambda targets: targets.mean(),
    # An exponential can run away, so it stops at the largest payment seen in training.
    decode=lambda logs, largest: np.expm1(logs.clip(0, np.log1p(largest))),
    metrics=("rmse", "mae"),
    headline="rmse",
)
TASKS = {task.name: task for task in (CHURN, PAYMENT)}
