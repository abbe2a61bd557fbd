"""The three sources at one cutoff, on one player index. Arrays only, and never labels."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

_BLOCK = 1 << 22  # events counted at a time, since NumPy widens indices to 8 bytes


@dataclass(frozen=True, eq=False)
class Snapshot:
    players: list[str]
    """Ids, in the order of every array's first axis."""
    features: list[str]
    portrait: np.ndarray
    """float32 [players, days, features], oldest day first, unscaled; NaN where unknown."""
    event_names: list[str]
    events: np.ndarray
    """uint16 indices into `event_names`, ordered by player, day and time."""
    day_lengths: np.ndarray
    """int64 [players, days]: how many of `events` each day holds."""
    graphs: dict[str, sparse.csr_array]
    """Per relation: binary, symmetric, sorted indices, no self-loops."""
    history: dict[str, np.ndarray] = field(default_factory=dict)
    """Tabular features by name, for the methods that read them."""
    held_out: np.ndarray | None = None
    """In a test, the mask of the players of whom training saw nothing."""

    def take(self, rows: np.ndarray) -> Self:
        """The players where the mask `rows` is true, as if the others did not exist."""
        if rows.all():
            return self
        index = np.flatnonzero(rows)
        return type(self)(
            players=[self.players[i] for i in index],
            features=self.features,
            portrait=self.portrait[index],
            event_names=self.event_names,
            events=self.events[np.repeat(rows, self.day_lengths.sum(axis=1))],
            day_lengths=self.day_lengths[index],
            graphs={name: graph[index][:, index] for name, graph in self.graphs.items()},
            history={name: column[index] for name, column in self.history.items()},
        )

    def commonest_events(self, rows: np.ndarray, most: int) -> list[str]:
        """The event names most used by the players where the mask `rows` is true."""
        names = self.event_names
        theirs = np.repeat(rows, self.day_lengths.sum(axis=1))
        counts = np.zeros(len(names), np.int64)
        for start in range(0, len(theirs), _BLOCK):
            block = slice(start, start + _BLOCK)
            counts += np.bincount(self.events[block][theirs[block]], minlength=len(names))
        ranked = sorted(np.flatnonzero(counts), key=lambda code: (-counts[code], names[code]))
        return [names[code] for code in ranked[:most]]

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        """Snapshots one after another, with no ties between them and no history."""
        if len(parts) == 1:
            return parts[0]
        names = sorted({name for part in parts for name in part.event_names})
        codes = {name: code for code, name in enumerate(names)}
        width = np.promote_types(np.uint16, np.min_scalar_type(len(names)))
        recode = [np.array([codes[name] for name in part.event_names], width) for part in parts]
        return cls(
            players=[player for part in parts for player in part.players],
            features=parts[0].features,
            portrait=np.concatenate([part.portrait for part in parts]),
            event_names=names,
            events=np.concatenate([to[p.events] for to, p in zip(recode, parts, strict=True)]),
            day_lengths=np.concatenate([part.day_lengths for part in parts]),
            graphs={
                name: sparse.block_diag([part.graphs[name] for part in parts], format="csr")
                for name in parts[0].graphs
            },
        )

    def save(self, folder: Path) -> None:
        names = {key: list(getattr(self, key)) for key in (*_NAMES, "graphs")}
        (folder / "snapshot.json").write_text(json.dumps(names))
        for key in _ARRAYS:
            np.save(folder / f"{key}.npy", getattr(self, key))
        for number, graph in enumerate(self.graphs.values()):
            sparse.save_npz(folder / f"graph-{number}.npz", graph, compressed=False)

    @classmethod
    def load(cls, folder: Path) -> Self:
        names = json.loads((folder / "snapshot.json").read_text())
        return cls(
            **{key: names[key] for key in _NAMES},
            **{key: np.load(folder / f"{key}.npy", mmap_mode="r") for key in _ARRAYS},
            graphs={
                name: sparse.load_npz(folder / f"graph-{number}.npz")
                for number, name in enumerate(names["graphs"])
            },
        )


def latest(values: np.ndarray) -> np.ndarray:
    """Each player's last known value in [players, days], or NaN."""
    last = values.shape[1] - 1 - np.isfinite(values)[:, ::-1].argmax(axis=1)
    return values[np.arange(len(values)), last]


_NAMES = ("players", "features", "event_names")
_ARRAYS = ("portrait", "events", "day_lengths")
