"""The one training loop, and prediction."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, cast

import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel

from msdmt.data.snapshot import Snapshot
from msdmt.model.inputs import Preprocessor
from msdmt.model.network import Network
from msdmt.model.objective import Objective
from msdmt.model.settings import NetworkSettings, Sources, TrainingSettings

_FEWEST_STEPS = 16
_WHOLE_GRAPH_STEPS = 4


class Epoch(NamedTuple):
    number: int
    training_loss: float
    validation_loss: float


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums depend on how they are split over threads, so a seed would not repeat elsewhere."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@_one_thread()
def train(
    snapshot: Snapshot,
    labels: np.ndarray,
    validating: np.ndarray,
    sources: Sources,
    objective: Objective,
    sizes: NetworkSettings,
    settings: TrainingSettings,
    seed: int = 0,
    device: str = "cpu",
    on_epoch: Callable[[Epoch], None] = lambda epoch: None,
) -> tuple[Network, list[Epoch]]:
    """Return the network at its best validation loss, and the learning curve.

    The players in the mask `validating` only choose the epoch. `on_epoch` may raise.
    """
    torch.manual_seed(seed)
    shuffler = np.random.default_rng(seed)
    training, validation = np.flatnonzero(~validating), np.flatnonzero(validating)
    preprocessor = Preprocessor.fit(snapshot, ~validating, sources, sizes.vocabulary)
    inputs = preprocessor.apply(snapshot, sources)
    targets = torch.as_tensor(labels, dtype=torch.float32, device=device)
    network = Network(sources, preprocessor, sizes, objective.heads).to(device)
    network.offset.copy_(objective.prior(targets[training]))
    optimiser = torch.optim.AdamW(
        network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    graph = network.graph_of(inputs)
    if graph:
        network.infer(inputs, graph, validation)
    network.train()

    curve: list[Epoch] = []
    for number in range(1, settings.epochs + 1):
        total = targets.new_zeros(())
        order = shuffler.permutation(training)
        batches = np.array_split(order, _steps(len(order), sources, settings))
        # The mean of the later steps' weights is better than the last, and its loss is steadier.
        mean = AveragedModel(network, targets.device)
        for step, rows in enumerate(batches):
            loss = objective.loss(network(inputs, graph, rows), targets[rows])
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
            optimiser.step()
            total += loss.detach() * len(rows)
            if step >= len(batches) // 2:
                mean.update_parameters(network)
        candidate = cast(Network, mean.module)
        loss = objective.loss(candidate.infer(inputs, graph, validation), targets[validation])
        curve.append(Epoch(number, total.item() / len(order), loss.item()))
        if not math.isfinite(sum(curve[-1])):
            raise FloatingPointError(
                f"Training diverged in epoch {number}. Lower training.learning_rate."
            )
        on_epoch(curve[-1])
        best = min(curve, key=lambda epoch: epoch.validation_loss)
        if best.number == number:
            kept = candidate
        elif number - best.number >= settings.patience:
            break
    return kept, curve


@_one_thread()
def predict(network: Network, snapshot: Snapshot, chosen: np.ndarray | None = None) -> np.ndarray:
    """The heads' outputs for the players in the mask `chosen`, by default everyone."""
    inputs = network.preprocessor.apply(snapshot, network.sources)
    rows = np.arange(len(inputs)) if chosen is None else np.flatnonzero(chosen)
    return network.infer(inputs, network.graph_of(inputs), rows).double().cpu().numpy()


def _steps(players: int, sources: Sources, settings: TrainingSettings) -> int:
    # A graph-only step covers the whole graph, so their number must not grow with it.
    wanted = max(_FEWEST_STEPS, math.ceil(players / settings.batch_size))
    return max(1, min(players // 2, _WHOLE_GRAPH_STEPS if sources.graph_only else wanted))
