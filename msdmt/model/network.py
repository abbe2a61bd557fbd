"""MSDMT: encode each source, fuse by attention, spread over the graph, predict."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from msdmt.model.encoders import DAY_ENCODERS, PORTRAIT_ENCODERS, Behavior, NodeEmbedding
from msdmt.model.inputs import Batch, Inputs, Preprocessor
from msdmt.model.settings import NetworkSettings, Sources

if TYPE_CHECKING:  # PyG takes seconds to load, so it waits for a network with a graph
    from msdmt.model.graph import GNN, Graph

_HEAD_UNITS = 64
_PREDICTED_AT_ONCE = 512


class Network(nn.Module):
    """`heads` holds each head's number of outputs; they are returned side by side."""

    def __init__(
        self,
        sources: Sources,
        preprocessor: Preprocessor,
        settings: NetworkSettings,
        heads: Sequence[int],
    ) -> None:
        super().__init__()
        self.sources, self.preprocessor, self.settings = sources, preprocessor, settings
        encoders: list[Any] = []
        if sources.portrait:
            encoders.append(PORTRAIT_ENCODERS[sources.portrait](len(preprocessor.mean), settings))
        if sources.behavior:
            day = DAY_ENCODERS[sources.behavior](len(preprocessor.vocabulary) + 1, settings)
            encoders.append(Behavior(day, settings))
        if sources.graph_only:
            encoders.append(NodeEmbedding(len(preprocessor.players) + 1, settings))
        self.encoders = nn.ModuleList(encoders)
        self.attention = nn.ModuleList(nn.Linear(encoder.width, 1) for encoder in encoders)

        width = sum(encoder.width for encoder in encoders)
        self.gcn: GNN | None = None
        if sources.relation:
            from msdmt.model.graph import GRAPH_LAYERS

            self.gcn = GRAPH_LAYERS[sources.gnn](width, settings.graph_units, settings.skip)
        # An identity passed straight to the heads would only memorise labels.
        self.skip = not self.gcn or (settings.skip and not sources.graph_only)
        width = (width if self.skip else 0) + (self.gcn.width if self.gcn else 0)
        self.dropout = nn.Dropout(settings.dropout)
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Linear(width, _HEAD_UNITS), nn.ReLU(), nn.Linear(_HEAD_UNITS, outputs))
            for outputs in heads
        )
        self.offset = nn.Buffer(torch.zeros(sum(heads)))

    def encode(self, batch: Batch) -> Tensor:
        parts = [encoder(batch) for encoder in self.encoders]
        scores = [score(part) for score, part in zip(self.attention, parts, strict=True)]
        weights = torch.stack(scores).softmax(dim=0)
        return torch.cat([weight * part for weight, part in zip(weights, parts, strict=True)], 1)

    def apply_heads(self, own: Tensor, social: Tensor | None) -> Tensor:
        seen = [part for part in (own if self.skip else None, social) if part is not None]
        features = self.dropout(torch.cat(seen, dim=1))
        return torch.cat([head(features) for head in self.heads], dim=1) + self.offset

    def forward(self, inputs: Inputs, graph: Graph | None, rows: np.ndarray) -> Tensor:
        """Outputs for a training mini-batch."""
        if self.gcn and graph and self.sources.graph_only:
            # Identities learn only as neighbours, so they cannot be historical embeddings.
            everyone = self.encode(inputs.batch(np.arange(len(inputs))))
            return self.apply_heads(everyone[rows], self.gcn(everyone, graph)[rows])
        own = self.encode(inputs.batch(rows))
        return self.apply_heads(
            own, self.gcn.step(own, graph, rows) if self.gcn and graph else None
        )

    @torch.no_grad()
    def infer(self, inputs: Inputs, graph: Graph | None, rows: np.ndarray) -> Tensor:
        """Exact outputs for `rows`, with no dropout. Refreshes the historical embeddings."""
        self.eval()
        needed = np.arange(len(inputs)) if graph else rows
        batches = np.split(needed, range(_PREDICTED_AT_ONCE, len(needed), _PREDICTED_AT_ONCE))
        own = torch.cat([self.encode(inputs.batch(batch)) for batch in batches])
        if not (self.gcn and graph):
            return self.apply_heads(own, None)
        graph.store_embeddings(own)
        return self.apply_heads(own[rows], self.gcn(own, graph)[rows])

    def to_bytes(self) -> bytes:
        return safetensors.torch.save({k: v.cpu() for k, v in self.state_dict().items()})

    def with_weights(self, saved: bytes) -> Self:
        self.load_state_dict(safetensors.torch.load(saved))
        return self

    def graph_of(self, inputs: Inputs) -> Graph | None:
        if not self.gcn:
            return None
        from msdmt.model.graph import Graph

        return Graph(inputs.graph, self.offset.device)
