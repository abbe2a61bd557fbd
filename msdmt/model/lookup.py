"""Embedding, convolution, ReLU and a sum per day on a CPU, by table look-ups.

A convolution of embeddings is linear in each event, so what an event adds to the outputs around
it can be tabled once a step. That is the same function with none of the multiplications.
"""

from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor, nn
from torch.nn.functional import pad

_MARGIN = 3  # zero taps on each side of a row, so that four events can be added in one pass
_compiled = njit(cache=True, nogil=True)


def look_up_days(
    embedding: nn.Embedding, convolution: nn.Conv1d, tokens: np.ndarray, lengths: np.ndarray
) -> Tensor:
    """Per day, the sum of `relu(convolution(embedding(day)))` with "same" zero padding."""
    assert convolution.bias is not None
    filters, _, taps = convolution.weight.shape
    # Every output has its own event under the centre tap, so the bias can ride there.
    bias = pad(convolution.bias[None, None], (0, 0, taps // 2, (taps - 1) // 2))
    weights = torch.cat([convolution.weight.flip(2).permute(1, 2, 0), bias])
    # A last token of zeros fills up each day's last four.
    events = pad(pad(embedding.weight, (0, 1), value=1), (0, 0, 0, 1))
    table = events @ pad(weights, (0, 0, _MARGIN, _MARGIN)).flatten(1)
    return _LookUp.apply(table, filters, tokens, np.concatenate([[0], lengths.cumsum()]))


class _LookUp(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, table: Tensor, filters: int, tokens: np.ndarray, starts: np.ndarray
    ) -> Tensor:
        taps, days = table.shape[1] // filters - 2 * _MARGIN, len(starts) - 1
        sums = table.new_zeros(days, filters)
        outputs = len(tokens) + days * taps if ctx.needs_input_grad[0] else 0
        active = np.zeros(outputs * filters, np.uint8)
        _sum_days(table.detach().numpy(), taps, tokens, starts, sums.numpy(), active)
        ctx.shape, ctx.saved = table.shape, (taps, tokens, starts, active)
        return sums

    @staticmethod
    def backward(ctx: Any, sums_grad: Tensor) -> tuple[Tensor, None, None, None]:
        table_grad = sums_grad.new_zeros(ctx.shape)
        _sum_gradients(table_grad.numpy(), sums_grad.contiguous().numpy(), *ctx.saved)
        return table_grad, None, None, None


# The loops run over flat slices from index 0, which is the form that Numba vectorises.


@_compiled
def _sum_days(
    table: np.ndarray,
    taps: int,
    tokens: np.ndarray,
    starts: np.ndarray,
    sums: np.ndarray,
    active: np.ndarray,
) -> None:
    """Fill `sums` and, unless it is empty, `active`: where ReLU is on, with `taps` gaps a day."""
    filters, blank, zero = sums.shape[1], len(table) - 1, np.float32(0)
    for day in range(len(sums)):
        events, total = tokens[starts[day] : starts[day + 1]], sums[day]
        length = len(events)
        outputs = np.zeros((length + taps + 2 * _MARGIN) * filters, table.dtype)
        for at in range(0, length, 4):
            a = table[events[at], 3 * filters :]
            b = table[events[at + 1] if at + 1 < length else blank, 2 * filters :]
            c = table[events[at + 2] if at + 2 < length else blank, filters:]
            d = table[events[at + 3] if at + 3 < length else blank]
            around = outputs[at * filters :]
            for i in range(len(a)):
                around[i] += a[i] + b[i] + c[i] + d[i]
        inside = outputs[taps // 2 * filters :][: length * filters]
        for at in range(length):
            output = inside[at * filters :]
            for i in range(filters):
                total[i] += zero if output[i] <= 0 else output[i]  # NaN passes, as in torch
        if len(active):
            flags = active[(starts[day] + day * taps + taps // 2) * filters :]
            for i in range(len(inside)):
                flags[i] = inside[i] > 0


@_compiled
def _sum_gradients(
    table_grad: np.ndarray,
    sums_grad: np.ndarray,
    taps: int,
    tokens: np.ndarray,
    starts: np.ndarray,
    active: np.ndarray,
) -> None:
    """A day's outputs share one gradient, so a token needs only a count of the active ones
    around it. Counting in bytes is four times as fast as adding floats."""
    filters = sums_grad.shape[1]
    counts = np.empty(taps * filters, np.uint8)
    grad = np.empty(taps * filters, sums_grad.dtype)
    # Each token's events in the day, as a linked list.
    last, before = np.full(len(table_grad), -1), np.empty(len(tokens), np.int64)
    for day in range(len(sums_grad)):
        for tap in range(taps):
            under = grad[tap * filters :]
            for i in range(filters):
                under[i] = sums_grad[day, i]
        for at in range(starts[day], starts[day + 1]):
            before[at] = last[tokens[at]]
            last[tokens[at]] = at
        for token in tokens[starts[day] : starts[day + 1]]:
            while last[token] >= 0:
                counts[:] = 0
                for _ in range(255):  # the most that a byte holds
                    if last[token] < 0:
                        break
                    around = active[(last[token] + day * taps) * filters :]
                    last[token] = before[last[token]]
                    for i in range(len(counts)):
                        counts[i] += around[i]
                row = table_grad[token, _MARGIN * filters :]
                for i in range(len(counts)):
                    row[i] += counts[i] * grad[i]
