"""MSDMT-multi on simulated `act`, against the same network in plain PyTorch and PyG.

The plain form pads or cuts every day to 512 events and takes full-batch steps. `--exact` instead
compares test scores with full-batch steps on whole days, in which no encoding is ever stale.
One core each.
"""

import argparse
import time
from copy import deepcopy
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch_geometric.nn import GCNConv

from msdmt.data.cutoffs import labelled_cutoff
from msdmt.data.features import snapshot_at
from msdmt.data.labels import labels_at
from msdmt.data.reading import read_logs
from msdmt.data.splits import Split
from msdmt.evaluation.results import mean_and_error
from msdmt.forecast.experiment import Fold
from msdmt.forecast.metrics import auc
from msdmt.model.inputs import Preprocessor
from msdmt.model.network import Network
from msdmt.model.objective import PaperObjective
from msdmt.model.settings import NetworkSettings, Sources, TrainingSettings
from msdmt.model.tasks import CHURN, PAYMENT
from msdmt.model.training import predict, train
from msdmt.simulate.generate import simulate
from msdmt.simulate.world import load_world
from tests.plain import convolve_padded, padded

SOURCES = Sources(portrait="lstm", behavior="cnn_lstm", relation="friend")
OBJECTIVE = PaperObjective([CHURN, PAYMENT], 0.7)
SIZES = NetworkSettings()
# One step an epoch needs longer steps and more patience than the defaults.
FULL_BATCH = TrainingSettings(learning_rate=0.01, epochs=200, patience=10)


def examples_of(fold):
    labels = fold.training.labels.select("churned", "payment").to_numpy().astype(np.float32)
    return fold.training.snapshots[0], labels, fold.training.validation


def plain_forward(network, inputs):
    """Swap in the plain layers, and return the pass over every player."""
    everyone = inputs.batch(np.arange(len(inputs)))
    behavior, shape = network.encoders[1], (*everyone.day_lengths.shape, -1)
    rows, real = padded(everyone.tokens, everyone.day_lengths.ravel(), 512)
    lengths = torch.as_tensor(everyone.day_lengths, dtype=torch.float32).view(shape)

    def days(batch):
        sums = convolve_padded(behavior.day.embedding, behavior.day.convolution, rows, real)
        return torch.cat([sums.view(shape) / lengths.clamp(1, 512), lengths.log1p()], dim=2)

    behavior.days = days
    gcn, degree = network.gcn, network.graph_of(inputs).degree
    gcn.first, gcn.second = (
        GCNConv(c.in_channels, c.out_channels) for c in (gcn.first, gcn.second)
    )
    edges = torch.as_tensor(np.stack(inputs.graph.nonzero()), dtype=torch.int64)

    def forward():
        own = network.encode(everyone)
        social = gcn.second(gcn.first(own, edges).relu(), edges).relu()
        return network.apply_heads(own, torch.cat([social, degree], dim=1))

    return forward


def exact_forward(network, inputs):
    everyone, graph = inputs.batch(np.arange(len(inputs))), network.graph_of(inputs)
    return lambda: network.apply_heads(own := network.encode(everyone), network.gcn(own, graph))


def full_batch(examples, form, seed, on_epoch):
    torch.manual_seed(seed)
    snapshot, labels, held = examples
    encoding = Preprocessor.fit(snapshot, ~held, SOURCES, SIZES.vocabulary)
    network = Network(SOURCES, encoding, SIZES, OBJECTIVE.heads)
    targets = torch.as_tensor(labels)
    network.offset.copy_(OBJECTIVE.prior(targets[~held]))
    forward = form(network, encoding.apply(snapshot, SOURCES))
    optimiser = torch.optim.AdamW(network.parameters(), FULL_BATCH.learning_rate)
    losses = []
    while len(losses) < FULL_BATCH.epochs:
        network.train()
        optimiser.zero_grad()
        OBJECTIVE.loss(forward()[~held], targets[~held]).backward()
        optimiser.step()
        with torch.no_grad():
            network.eval()
            losses.append(OBJECTIVE.loss(forward()[held], targets[held]).item())
        on_epoch(losses[-1])
        if (since := len(losses) - 1 - np.argmin(losses)) == 0:
            best = deepcopy(network.state_dict())
        elif since >= FULL_BATCH.patience:
            break
    network.load_state_dict(best)
    return network


def ours(examples, seed, on_epoch):
    def watch(epoch):
        on_epoch(epoch.validation_loss)

    return train(*examples, SOURCES, OBJECTIVE, SIZES, TrainingSettings(), seed, "cpu", watch)[0]


def timed(fit):
    """Each epoch's validation loss, with the CPU seconds so far."""
    curve, start = [], time.process_time()
    fit(seed=0, on_epoch=lambda loss: curve.append((loss, time.process_time() - start)))
    return curve


def speed(period):
    examples = examples_of(Fold.of(period, Split()))
    # Imports and compiling happen once, and would fall on whichever form ran first.
    train(*examples, SOURCES, OBJECTIVE, SIZES, TrainingSettings(epochs=1))
    curves = {
        "plain": timed(partial(full_batch, examples, plain_forward)),
        "ours": timed(partial(ours, examples)),
    }
    goal = min(curves["plain"])[0]
    print(f"{'':6} {'s/epoch':>8} {'epochs':>7} {'best loss':>10} {'s to plain best':>16}")
    for name, curve in curves.items():
        reached = next((f"{seconds:.1f}" for loss, seconds in curve if loss <= goal), "never")
        epoch = np.median(np.diff([seconds for _, seconds in curve]))
        print(f"{name:6} {epoch:8.2f} {len(curve):7} {min(curve)[0]:10.4f} {reached:>16}")


def accuracy(period, seeds):
    print(f"{'':11} {'test AUC':>16} {'test log RMSE':>16}")
    for name, fit in {"ours": ours, "full batch": partial(full_batch, form=exact_forward)}.items():
        scores = []
        for seed in range(seeds):
            fold = Fold.of(period, Split(seed=seed))
            network = fit(examples_of(fold), seed=seed, on_epoch=lambda loss: None)
            churn, paid = predict(network, period[0], fold.tested).T
            labels = period[1].filter(fold.tested)
            error = paid.clip(min=0) - labels["payment"].log1p().to_numpy()
            scores.append((auc(labels["churned"].to_numpy(), churn), np.mean(error**2) ** 0.5))
        cells = (mean_and_error([*map(float, column)]) for column in zip(*scores, strict=True))
        print(f"{name:11}", *(f"{mean:8.3f} ± {error:.3f}" for mean, error in cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=500)
    parser.add_argument("--exact", type=int, metavar="SEEDS")
    options = parser.parse_args()
    torch.set_num_threads(1)
    with TemporaryDirectory() as folder:
        logs = read_logs(simulate(load_world("act", options.players), Path(folder)))
        cutoff = labelled_cutoff(logs)
        period = snapshot_at(logs, cutoff), labels_at(logs, cutoff)
    print(f"Simulated act: {len(period[1]):,} players, {len(period[0].events):,} events")
    accuracy(period, options.exact) if options.exact else speed(period)


if __name__ == "__main__":
    main()
