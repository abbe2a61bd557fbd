"""The network of `msdmt_plus`: MSDMT's trunk under a three-group head."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from msdmt.data.snapshot import Snapshot
from msdmt.forecast.groups import AMOUNT
from msdmt.forecast.lessons import Lessons
from msdmt.model.network import Network
from msdmt.model.settings import Sources
from msdmt.model.space import Hyperparameters
from msdmt.model.training import Epoch, Examples, predict, train

SOURCES = Sources(portrait="lstm")
_TRAINING = {"epochs": 20, "patience": 2, "batch_size": 512}
"""Several cutoffs make an epoch long. What the user changes is laid over these."""
_SIGMAS = (0.1, 2.0)  # an unbounded sigma gives infinite means


@dataclass(frozen=True)
class ThreeGroups:
    """Churn; stay without paying; or pay a log-normal amount (Wang, Liu and Miao, 2019).

    The outputs are the log-odds of churn, those of paying given a stay, mu and sigma.
    """

    heads: tuple[int, ...] = (1, 3)

    def prior(self, targets: Tensor) -> Tensor:
        churned, paid = targets[:, 0] > 0, targets[:, 1] > 0
        shares = torch.stack([churned.float().mean(), paid.sum() / (~churned).sum().clamp(min=1)])
        mu = targets[paid, 1].log().sum() / paid.sum().clamp(min=1)
        return torch.cat([shares.logit(eps=1e-3), torch.stack([mu, torch.zeros_like(mu)])])

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        churned, payment = targets.T
        paid, sigma = (payment > 0).float(), _sigma(outputs[:, 3])
        churn = binary_cross_entropy_with_logits(outputs[:, 0], churned, reduction="none")
        pay = binary_cross_entropy_with_logits(outputs[:, 1], paid, reduction="none")
        surprise = ((payment + 1 - paid).log() - outputs[:, 2]) / sigma
        return (churn + (1 - churned) * pay + paid * (sigma.log() + surprise**2 / 2)).mean()


def fit_network(
    lessons: Lessons, scaled: np.ndarray, settings: Hyperparameters, seed: int, device: str
) -> tuple[Network, list[Epoch]]:
    targets = lessons.labels.select("churned", "payment").fill_null(0).to_numpy().astype(np.float32)
    examples = Examples(_as_snapshot(scaled), targets, lessons.validation)
    training = settings.training.model_copy(
        update=_TRAINING | settings.training.model_dump(exclude_defaults=True)
    )
    network, curve = train(
        examples, SOURCES, ThreeGroups(), settings.network, training, seed, device
    )
    return network.cpu(), curve


def network_outputs(network: Network, scaled: np.ndarray) -> np.ndarray:
    outputs = predict(network, _as_snapshot(scaled))
    outputs[:, AMOUNT] += _sigma(torch.from_numpy(outputs[:, 3])).numpy() ** 2 / 2
    return outputs[:, :3]


def _sigma(output: Tensor) -> Tensor:
    low, high = _SIGMAS
    return low + (high - low) * output.sigmoid()


def _as_snapshot(scaled: np.ndarray) -> Snapshot:
    """A portrait of one step. Sequences and graphs come in as pattern rates and neighbour means."""
    no_events = np.zeros((len(scaled), 1), np.int64)
    return Snapshot(
        [""] * len(scaled), [], scaled[:, None], [], np.zeros(0, np.uint16), no_events, {}
    )
