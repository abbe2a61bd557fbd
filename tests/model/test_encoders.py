import numpy as np
import pytest
import torch
from torch.testing import assert_close

from msdmt.model.encoders import Behavior, DayCNN, DayLSTM
from msdmt.model.inputs import Batch
from msdmt.model.settings import NetworkSettings
from tests.plain import convolve_padded, padded

TYPES = 40


def days(lengths):
    lengths = np.array(lengths)
    return np.random.default_rng(0).integers(TYPES, size=lengths.sum(), dtype=np.uint16), lengths


def assert_same_function(module, ours, plain):
    assert_close(ours, plain)
    direction = torch.randn_like(ours)
    weights = list(module.parameters())
    assert_close(
        torch.autograd.grad(ours, weights, direction),
        torch.autograd.grad(plain, weights, direction),
    )


@pytest.mark.parametrize("form", [DayCNN.forward, DayCNN.packed])
@pytest.mark.parametrize("kernel", [1, 2, 5, 32])
@pytest.mark.parametrize("lengths", [[1], [3, 1, 31, 32, 33, 200], [20_000, 2, 8190, 1, 700]])
def test_both_forms_equal_embedding_and_conv1d(form, kernel, lengths):
    torch.manual_seed(0)
    day = DayCNN(TYPES, NetworkSettings(kernel=kernel, filters=8)).double()
    tokens, lengths = days(lengths)
    plain = convolve_padded(day.embedding, day.convolution, *padded(tokens, lengths, max(lengths)))
    assert_same_function(day, form(day, tokens, lengths), plain)


def test_look_ups_equal_conv1d_at_the_papers_sizes_in_single_precision():
    torch.manual_seed(0)
    day = DayCNN(TYPES, NetworkSettings())
    tokens, lengths = days([5, 120, 40])
    plain = convolve_padded(day.embedding, day.convolution, *padded(tokens, lengths, 120))
    assert_close(day(tokens, lengths), plain, atol=1e-4, rtol=1e-4)


def test_stretches_equal_an_lstm_run_on_each_day_alone():
    torch.manual_seed(0)
    day = DayLSTM(TYPES, NetworkSettings()).double()
    tokens, lengths = days([4, 1, 1600, 4, 170, 9, 9, 300, 2, 700, 700])
    alone = torch.as_tensor(tokens.astype(np.int64)).split(lengths.tolist())
    plain = torch.stack([day.lstm(day.embedding(events))[0].sum(dim=0) for events in alone])
    assert_same_function(day, day(tokens, lengths), plain)


@pytest.mark.parametrize("lengths", [[[0, 3], [5, 0]], [[0, 0], [0, 0]]])
def test_an_empty_day_is_zeros_and_a_days_length_is_passed_on(lengths):
    settings = NetworkSettings()
    tokens, lengths = days(lengths)
    batch = Batch(np.empty(0), tokens, lengths, np.empty(0))
    encoded = Behavior(DayCNN(TYPES, settings), settings).days(batch).detach().numpy()
    assert not encoded[lengths == 0].any()
    assert encoded[:, :, -1] == pytest.approx(np.log1p(lengths))
