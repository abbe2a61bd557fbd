"""The look-up convolution against `nn.Embedding` + `nn.Conv1d` on days padded or cut to 512.

Forward and backward on one core, at the paper's layer sizes and ACT's day lengths.
"""

import time

import numpy as np
import torch

from msdmt.model.encoders import DayCNN, DayLSTM
from msdmt.model.settings import NetworkSettings
from tests.plain import convolve_padded, padded

TYPES, DAYS, MEAN_LENGTH = 326, 600, 273


def seconds(step, repeats=7):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        step().sum().backward()
        times.append(time.process_time() - start)
    return min(times)


def main():
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    lengths = rng.lognormal(np.log(155), 1.06, DAYS).clip(1, 4800)
    lengths = np.ceil(lengths * MEAN_LENGTH / lengths.mean()).astype(np.int64)
    shares = 1 / np.arange(1, TYPES + 1)
    tokens = rng.choice(TYPES, lengths.sum(), p=shares / shares.sum()).astype(np.uint16)
    day, lstm = DayCNN(TYPES, NetworkSettings()), DayLSTM(TYPES, NetworkSettings())
    rows, real = padded(tokens, lengths, 512)

    read = int(real.sum())
    plain = seconds(lambda: convolve_padded(day.embedding, day.convolution, rows, real))
    lookup = seconds(lambda: day(tokens, lengths))
    recurrent = seconds(lambda: lstm(tokens, lengths))
    print(f"{'form':24} {'events read':>12} {'seconds':>8} {'million events/s':>17}")
    for name, events, took in [
        ("Conv1d, 512 a day", read, plain),
        ("look-ups, every event", len(tokens), lookup),
        ("LSTM, every event", len(tokens), recurrent),
    ]:
        print(f"{name:24} {events:12,} {took:8.3f} {events / took / 1e6:17.2f}")
    print(f"Look-ups: {plain / lookup * len(tokens) / read:.1f} times the events per second,")
    print(f"and {plain / lookup:.1f} times the days per second.")


if __name__ == "__main__":
    main()
