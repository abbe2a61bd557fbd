"""Graph layers, over the whole graph or for a mini-batch with historical embeddings."""

import warnings
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch_geometric.nn import GCNConv, MessagePassing
from torch_geometric.nn.conv.gcn_conv import gcn_norm


class Graph:
    """A normalised adjacency, and every player's historical embedding: their latest encoding."""

    def __init__(self, ties: sparse.csr_array, device: torch.device) -> None:
        self.ties, self.device = ties, device
        looped = (ties + sparse.eye_array(ties.shape[0], format="csr")).astype(np.float32)
        edges = torch.as_tensor(np.stack(looped.tocoo().coords), dtype=torch.int64)
        looped.data = gcn_norm(edges, num_nodes=ties.shape[0], add_self_loops=False)[1].numpy()
        self.weights = looped
        self.adjacency = _csr(looped, device)
        # Relative to the mean, since training sees the graph without its test players.
        degree = np.diff(looped.indptr)[:, None].astype(np.float32)
        self.degree = torch.as_tensor(np.log(degree / degree.mean()), device=device)

    @cached_property
    def edge_index(self) -> Tensor:
        """Each tie in both directions, as PyG's layers take them."""
        return torch.as_tensor(np.stack(self.ties.nonzero()), dtype=torch.int64, device=self.device)

    def store_embeddings(self, encodings: Tensor) -> None:
        self.encodings = encodings.clone()
        self.gathered = _multiply(self.adjacency, encodings)

    def around(self, rows: np.ndarray, encodings: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Take in new encodings of `rows`. Return the adjacency from them to their neighbours,
        its transpose, and those neighbours' rows of `adjacency @ encodings`."""
        ties = self.weights[rows]
        others, columns = np.unique(ties.indices, return_inverse=True)
        block = sparse.csr_array((ties.data, columns, ties.indptr), (len(rows), len(others)))
        outward, inward = _csr(block, self.device), _csr(block.T.tocsr(), self.device)
        own, near = (
            torch.as_tensor(i, dtype=torch.int64, device=self.device) for i in (rows, others)
        )
        # The graph is symmetric, so the same block says whose sums the new encodings change.
        change = _Product.apply(inward, outward, encodings - self.encodings[own])
        gathered = change.add_(self.gathered.index_select(0, near))
        self.encodings[own] = encodings.detach()
        self.gathered.index_copy_(0, near, gathered.detach())
        return outward, inward, gathered


class GNN(nn.Module):
    """Two layers of a PyG convolution: any that is made as `layer(inputs, outputs)`.

    A mean over neighbours hides how many there are, so `degree` passes that on too.
    """

    def __init__(
        self, layer: Callable[[int, int], MessagePassing], features: int, units: int, degree: bool
    ) -> None:
        super().__init__()
        self.width = units + 1 if degree else units
        self.first, self.second = layer(features, units), layer(units, units)

    def forward(self, encodings: Tensor, graph: Graph) -> Tensor:
        hidden = self.first(encodings, self._ties(graph)).relu()
        return self._finish(self.second(hidden, self._ties(graph)), graph.degree)

    def step(self, encodings: Tensor, graph: Graph, rows: np.ndarray) -> Tensor:
        """`forward` for `rows` alone, with historical embeddings for everyone else."""
        own = torch.as_tensor(rows, dtype=torch.int64, device=graph.device)
        everyone = graph.encodings.index_copy(0, own, encodings)
        graph.encodings = everyone.detach()
        return self(everyone, graph)[own]

    def _ties(self, graph: Graph) -> Tensor:
        return graph.edge_index

    def _finish(self, outputs: Tensor, degree: Tensor) -> Tensor:
        return torch.cat([outputs.relu(), degree], dim=1)[:, : self.width]


class GCN(GNN):
    """The paper's layer. Its sums are linear, so a step needs only the mini-batch's own ties."""

    def __init__(self, features: int, units: int, degree: bool = False) -> None:
        super().__init__(partial(_SymmetricConv, normalize=False), features, units, degree)

    def step(self, encodings: Tensor, graph: Graph, rows: np.ndarray) -> Tensor:
        outward, inward, gathered = graph.around(rows, encodings)
        hidden = nn.functional.linear(gathered, self.first.lin.weight, self.first.bias).relu_()
        gathered = _Product.apply(outward, inward, hidden)
        outputs = nn.functional.linear(gathered, self.second.lin.weight, self.second.bias)
        return self._finish(outputs, graph.degree[rows])

    def _ties(self, graph: Graph) -> Tensor:
        return graph.adjacency


GRAPH_LAYERS: dict[str, Callable[[int, int, bool], GNN]] = {"gcn": GCN}
"""A PyG layer needs only its entry, such as `"sage": partial(GNN, SAGEConv)`."""


class _SymmetricConv(GCNConv):
    def message_and_aggregate(self, adj_t: Tensor, x: Tensor) -> Tensor:
        return _Product.apply(adj_t, adj_t, x)


class _Product(torch.autograd.Function):
    """Sparse times dense. Autograd would sort the matrix into its transpose at every step."""

    @staticmethod
    def forward(ctx: Any, matrix: Tensor, transpose: Tensor, dense: Tensor) -> Tensor:
        ctx.transpose = transpose
        return _multiply(matrix, dense)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, None, Tensor]:
        return None, None, _multiply(ctx.transpose, grad)


def _multiply(matrix: Tensor, dense: Tensor) -> Tensor:
    """`matrix @ dense`, by a kernel that is three times as fast on a CPU."""
    return nn.functional.embedding_bag(
        matrix.col_indices(),
        dense.detach().contiguous(),
        matrix.crow_indices(),
        mode="sum",
        per_sample_weights=matrix.values(),
        include_last_offset=True,
    )


def _csr(matrix: sparse.csr_array, device: torch.device) -> Tensor:
    starts, columns = (
        torch.as_tensor(i, dtype=torch.int32) for i in (matrix.indptr, matrix.indices)
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")
        return torch.sparse_csr_tensor(
            starts, columns, torch.as_tensor(matrix.data), size=matrix.shape, check_invariants=False
        ).to(device)
