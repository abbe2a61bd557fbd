"""Sequences written out by hand."""

import numpy as np

from msdmt.patterns.sequences import Sequences


def sequences_of(players):
    """From nested lists: players, their sequences, and those sequences' steps."""
    sequences = [sequence for player in players for sequence in player]
    names = sorted({step for sequence in sequences for step in sequence})
    codes = {name: code for code, name in enumerate(names)}
    return Sequences(
        names,
        np.array([codes[step] for sequence in sequences for step in sequence], np.uint32),
        np.array([len(sequence) for sequence in sequences], np.int64),
        np.array([len(player) for player in players], np.int64),
    )
