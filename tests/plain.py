"""The behavior encoder as one would first write it, for tests and benchmarks to compare with."""

import numpy as np
import torch
from torch.nn.functional import pad


def padded(tokens, lengths, width):
    """Days as rows of `width` tokens, padded or cut, and the mask of real events."""
    steps = np.arange(width)
    rows = tokens.take((lengths.cumsum() - lengths)[:, None] + steps, mode="clip")
    return torch.as_tensor(rows.astype(np.int64)), torch.as_tensor(steps < lengths[:, None])


def convolve_padded(embedding, convolution, rows, real):
    taps = convolution.kernel_size[0]
    events = (embedding(rows) * real[:, :, None]).transpose(1, 2)
    outputs = convolution(pad(events, ((taps - 1) // 2, taps // 2))).relu()
    return (outputs * real[:, None, :]).sum(dim=2)
