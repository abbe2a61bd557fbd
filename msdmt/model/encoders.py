"""Encoders: each turns one source of a mini-batch into a vector per player."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from msdmt.model.inputs import Batch
from msdmt.model.settings import NetworkSettings

_SMALLEST_STRETCH = 1024  # events; below this, padding costs less than another call
_STREAM_STEP = 1 << 14  # cuDNN plans anew for each length, so lengths are rounded up


def _tensor(array: np.ndarray, module: nn.Module) -> Tensor:
    return torch.as_tensor(array, device=next(module.parameters()).device)


def _event_embedding(tokens: int, width: int) -> nn.Embedding:
    embedding = nn.Embedding(tokens, width)
    nn.init.zeros_(embedding.weight[0])  # an event never seen in training must not be noise
    return embedding


class PortraitLSTM(nn.Module):
    def __init__(self, features: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.width = settings.portrait_units
        self.lstm = nn.LSTM(features, self.width, batch_first=True)

    def forward(self, batch: Batch) -> Tensor:
        return self.lstm(_tensor(batch.portrait, self))[0][:, -1]


class PortraitCNN(nn.Module):
    def __init__(self, features: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.width = 2 * settings.portrait_units
        self.convolution = nn.Conv1d(features, settings.portrait_units, 3, padding=1)

    def forward(self, batch: Batch) -> Tensor:
        days = self.convolution(_tensor(batch.portrait, self).transpose(1, 2)).relu()
        # Pooling alone could not tell a rising week from a falling one.
        return torch.cat([days.mean(dim=2), days[:, :, -1]], dim=1)


class DayCNN(nn.Module):
    """Sums a convolution over each day's events."""

    def __init__(self, tokens: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.width = settings.filters
        self.embedding = _event_embedding(tokens, settings.embedding)
        self.convolution = nn.Conv1d(settings.embedding, self.width, settings.kernel)

    def forward(self, tokens: np.ndarray, lengths: np.ndarray) -> Tensor:
        if self.embedding.weight.is_cpu:
            from msdmt.model.lookup import look_up_days  # other networks need not load Numba

            return look_up_days(self.embedding, self.convolution, tokens, lengths)
        return self.packed(tokens, lengths)

    def packed(self, tokens: np.ndarray, lengths: np.ndarray) -> Tensor:
        """The form for a GPU: one stream of all the days, with gaps that no window spans."""
        taps = self.convolution.kernel_size[0]
        counts, events = _tensor(lengths, self), _tensor(tokens.astype(np.int32), self)
        days = torch.repeat_interleave(counts, output_size=len(tokens))
        windows = torch.arange(len(tokens), device=days.device) + days * (taps // 2)
        size = -(-(len(tokens) + (len(lengths) + 1) * taps) // _STREAM_STEP) * _STREAM_STEP
        stream = self.embedding.weight.new_zeros(size, self.embedding.embedding_dim)
        stream[windows + (taps - 1) // 2] = self.embedding(events)
        outputs = self.convolution(stream.T).T.relu().contiguous()
        return nn.functional.embedding_bag(windows, outputs, counts.cumsum(0) - counts, mode="sum")


class DayLSTM(nn.Module):
    """Sums an LSTM's states over each day's events."""

    def __init__(self, tokens: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.width = settings.day_units
        self.embedding = _event_embedding(tokens, settings.embedding)
        self.lstm = nn.LSTM(settings.embedding, self.width)

    def forward(self, tokens: np.ndarray, lengths: np.ndarray) -> Tensor:
        # Torch's fused kernel takes no packed sequences on a CPU. So run dense stretches of
        # time, carrying the state, and drop the shortest days each time that enough have ended.
        order = np.argsort(-lengths, kind="stable")
        starts, lengths = (lengths.cumsum() - lengths)[order], lengths[order]
        sums = self.embedding.weight.new_zeros(len(lengths), self.width)
        state, step, running = None, 0, len(lengths)
        while running:
            stop = max(lengths[running * 3 // 4], step + _SMALLEST_STRETCH // running)
            steps = np.arange(step, min(stop, lengths[0]))[:, None]
            stretch = tokens.take(starts[:running] + steps, mode="clip").astype(np.int64)
            events = self.embedding.weight.index_select(0, _tensor(stretch.ravel(), self))
            outputs, state = self.lstm(events.view(*stretch.shape, -1), state)
            real = _tensor((steps < lengths[:running]).astype(np.float32), self)
            sums[:running] += (outputs * real[:, :, None]).sum(dim=0)
            step += len(steps)
            running = int((lengths > step).sum())
            state = (state[0][:, :running], state[1][:, :running])
        return sums[_tensor(order.argsort(), self)]


class Behavior(nn.Module):
    """An LSTM over days, each the mean of a day encoder's outputs, or zeros if empty."""

    def __init__(self, day: Any, settings: NetworkSettings) -> None:
        super().__init__()
        self.width = settings.behavior_units
        self.day = day
        self.lstm = nn.LSTM(day.width + 1, self.width, batch_first=True)

    def days(self, batch: Batch) -> Tensor:
        lengths = _tensor(batch.day_lengths.astype(np.float32), self)[:, :, None]
        played = batch.day_lengths > 0
        sums = lengths.new_zeros(*played.shape, self.day.width)
        if played.any():
            sums[_tensor(played, self)] = self.day(batch.tokens, batch.day_lengths[played])
        # A mean hides how long the day was, so that is passed on beside it.
        return torch.cat([sums / lengths.clamp(min=1), lengths.log1p()], dim=2)

    def forward(self, batch: Batch) -> Tensor:
        return self.lstm(self.days(batch))[0][:, -1]


class NodeEmbedding(nn.Module):
    """The identity matrix as node features: a learned vector for each known player."""

    def __init__(self, players: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.width = settings.graph_units
        self.shared = nn.Parameter(0.1 * torch.randn(self.width))
        self.own = nn.Parameter(torch.zeros(players, self.width))

    def forward(self, batch: Batch) -> Tensor:
        return self.shared + self.own.index_select(0, _tensor(batch.identities, self))


PORTRAIT_ENCODERS: dict[str, Callable[[int, NetworkSettings], nn.Module]] = {
    "lstm": PortraitLSTM,
    "cnn": PortraitCNN,
}
"""Each takes the number of features, has a `width`, and maps a `Batch` to [players, width]."""
DAY_ENCODERS: dict[str, Callable[[int, NetworkSettings], nn.Module]] = {
    "lstm": DayLSTM,
    "cnn_lstm": DayCNN,
}
"""Each takes the number of tokens, has a `width`, and maps tokens and lengths to [days, width]."""
