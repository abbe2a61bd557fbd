"""Embedding, convolution, ReLU and a sum per day, computed by table look-ups.

A convolution of embeddings is linear in each event, so `table[event, tap] = W[tap] @ E[event]`
can be computed once a step. An output is then the sum of one table row per tap: the same
function with none of the multiplications, on days packed end to end.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

# Events handled at once: on a CPU, few enough that their outputs stay in cache.
_CHUNK = {"cpu": 8192}
_CHUNK_ELSEWHERE = 1 << 20


def convolve_days(
    embedding: nn.Embedding, convolution: nn.Conv1d, tokens: np.ndarray, lengths: np.ndarray
) -> Tensor:
    """Per day, the sum of `relu(convolution(embedding(day)))` with "same" zero padding."""
    table = torch.einsum("ve,fek->kvf", embedding.weight, convolution.weight)
    table = nn.functional.pad(table, (0, 0, 0, 1))  # a last token of zeros pads the days
    # Every output has its own event under the centre tap, so the bias can ride there.
    if convolution.bias is not None:
        table[(len(table) - 1) // 2] += convolution.bias
    return _Convolve.apply(table.contiguous(), tokens, lengths)


@dataclass(frozen=True)
class _Chunk:
    """Consecutive days, laid in one stream with enough padding that no window spans two."""

    days: slice
    tokens: np.ndarray
    day_of: np.ndarray
    offsets: np.ndarray
    positions: np.ndarray
    size: int


def _chunks(tokens: np.ndarray, lengths: np.ndarray, taps: int, size: int) -> Iterator[_Chunk]:
    starts = np.concatenate([[0], lengths.cumsum()])
    breaks = np.flatnonzero(np.diff(starts[:-1] // size)) + 1
    gap = taps // 2
    for first, last in pairwise([0, *breaks, len(lengths)]):
        own = tokens[starts[first] : starts[last]]
        day_of = np.repeat(np.arange(last - first, dtype=np.int32), lengths[first:last])
        positions = np.arange(len(own), dtype=np.int32) + (day_of + 1) * gap
        offsets = (starts[first:last] - starts[first]).astype(np.int32)
        length = len(own) + (last - first + 1) * gap
        yield _Chunk(slice(first, last), own, day_of, offsets, positions, length)


def _sum_rows(table: Tensor, rows: Tensor, offsets: np.ndarray | None = None) -> Tensor:
    starts = None if offsets is None else torch.as_tensor(offsets, device=table.device)
    return embedding_bag(rows, table, starts, mode="sum")


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, tokens: np.ndarray, lengths: np.ndarray) -> Tensor:
        taps, types, filters = ctx.shape = table.shape
        device, rows = table.device, table.detach().flatten(0, 1)
        tap_rows = torch.arange(taps, dtype=torch.int32, device=device) * types
        sums = table.new_zeros(len(lengths), filters)
        # Each chunk adds a whole table of gradients, so larger tables take larger chunks.
        size = max(_CHUNK.get(device.type, _CHUNK_ELSEWHERE), 16 * types)
        ctx.chunks = []
        for chunk in _chunks(tokens, lengths, taps, size):
            stream = np.full(chunk.size, types - 1, np.int32)
            stream[chunk.positions] = chunk.tokens
            windows = np.lib.stride_tricks.sliding_window_view(stream, taps)
            under = torch.as_tensor(windows[chunk.positions - (taps - 1) // 2], device=device)
            outputs = _sum_rows(rows, under.add_(tap_rows)).relu_()
            each = torch.arange(len(outputs), dtype=torch.int32, device=device)
            sums[chunk.days] = _sum_rows(outputs, each, chunk.offsets)
            if ctx.needs_input_grad[0]:
                ctx.chunks.append((chunk, outputs.bool().view(torch.uint8)))  # where ReLU is on
        return sums

    @staticmethod
    def backward(ctx: Any, sums_grad: Tensor) -> tuple[Tensor, None, None]:
        taps, types, filters = ctx.shape
        device = sums_grad.device
        table_grad = sums_grad.new_zeros(taps * types, filters)
        shifts = (taps - 1) // 2 - np.arange(taps, dtype=np.int32)[:, None]
        sums_grad = nn.functional.pad(sums_grad, (0, 0, 0, 1))  # a last day of zeros, for padding
        for chunk, active in ctx.chunks:
            # The gradient of every output, laid out as the stream is.
            day_at = np.full(chunk.size, len(sums_grad) - 1, np.int32)
            day_at[chunk.positions] = chunk.day_of + chunk.days.start
            output_at = np.zeros(chunk.size, np.int32)
            output_at[chunk.positions] = np.arange(len(active))
            grad = sums_grad.index_select(0, torch.as_tensor(day_at, device=device))
            grad *= active.index_select(0, torch.as_tensor(output_at, device=device))
            # A row of the table collects from the outputs that had its token under its tap.
            by_token = chunk.positions[chunk.tokens.argsort(kind="stable")]
            readers = torch.as_tensor((by_token + shifts).ravel(), device=device)
            counts = np.tile(np.bincount(chunk.tokens, minlength=types).astype(np.int32), taps)
            table_grad += _sum_rows(grad, readers, counts.cumsum(dtype=np.int32) - counts)
        return table_grad.view(ctx.shape), None, None
