from functools import partial

import numpy as np
import pytest
import torch
from scipy import sparse
from torch.testing import assert_close
from torch_geometric.nn import GATConv, GCNConv, SAGEConv

from msdmt.model.graph import GCN, GNN, Graph

PLAYERS = 60


def setting():
    torch.manual_seed(0)
    ties = np.triu(np.random.default_rng(0).random((PLAYERS, PLAYERS)) < 0.06, 1)
    ties[0] = False  # a player with no ties
    ties = sparse.csr_array(ties | ties.T)
    return ties, Graph(ties, torch.device("cpu")), GCN(5, 8), torch.randn(PLAYERS, 5)


def test_the_whole_graph_pass_is_two_ordinary_gcn_layers():
    ties, graph, gcn, encodings = setting()
    first, second = GCNConv(5, 8), GCNConv(8, 8)
    first.load_state_dict(gcn.first.state_dict())
    second.load_state_dict(gcn.second.state_dict())
    edges = torch.as_tensor(np.stack(ties.nonzero()), dtype=torch.int64)
    encodings.requires_grad_()
    ours, plain = gcn(encodings, graph), second(first(encodings, edges).relu(), edges).relu()
    assert_close(ours, plain)
    assert_close(*(torch.autograd.grad(out.square().sum(), encodings) for out in (ours, plain)))


@pytest.mark.parametrize("make", [GCN, partial(GNN, SAGEConv), partial(GNN, GATConv)])
def test_steps_equal_the_whole_graph_pass_over_the_latest_encodings(make):
    _, graph, _, encodings = setting()
    gcn = make(5, 8, True)
    graph.store_embeddings(encodings)
    for rows in np.array_split(np.random.default_rng(1).permutation(PLAYERS), 5):
        fresh = torch.randn(len(rows), 5, requires_grad=True)
        encodings = encodings.detach().index_copy(0, torch.as_tensor(rows), fresh)
        step, whole = gcn.step(fresh, graph, rows), gcn(encodings, graph)[rows]
        assert_close(step, whole)
        leaves = [fresh, *gcn.parameters()]
        assert_close(*(torch.autograd.grad(out.square().sum(), leaves) for out in (step, whole)))
