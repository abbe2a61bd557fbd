"""Every player's sessions in a period, as sequences of steps."""

import json
from dataclasses import dataclass, replace
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from msdmt.errors import InputError
from msdmt.patterns.sequences import ARROW, Pattern, Sequences, totals
from msdmt.profiles.settings import require_modifiers

REGULAR_SESSIONS = 5
_ARRAYS = ("steps", "lengths", "n_sequences")


@dataclass(frozen=True)
class Sessions:
    players: pl.Series
    sequences: Sequences
    """Each player has a session, and each session a step."""
    spans: np.ndarray
    """A row per session and game day, in order: the session, the day's ordinal, its steps."""
    first: date
    until: date
    """The day after the period."""
    modifiers: list[str]
    meanings: list[list[str]]
    """For each of `sequences.names`: its activity, then each modifier's value or ''."""
    notes: list[str]

    def regular_sessions(self) -> int:
        """How many sessions make a player's rates trustworthy; fewer if few players have more."""
        return int(
            min(REGULAR_SESSIONS, np.quantile(self.sequences.n_sequences, 2 / 3, method="lower"))
        )

    def regulars(self) -> np.ndarray:
        """A mask of the players who have `regular_sessions` or more."""
        return self.sequences.n_sequences >= self.regular_sessions()

    def between(self, first: date, until: date) -> Self:
        """Only these days, cutting sessions that run across either end."""
        session, day, steps = self.spans.T
        inside = (day >= first.toordinal()) & (day < until.toordinal())
        whole = self.sequences
        lengths = np.bincount(session[inside], steps[inside], len(whole.lengths)).astype(np.int64)
        n_sequences = totals(lengths > 0, whole.n_sequences)
        spans = self.spans[inside]
        spans[:, 0] = np.cumsum(lengths > 0)[spans[:, 0]] - 1
        kept = whole.steps[np.repeat(inside, steps)]
        return replace(
            self,
            players=self.players.filter(n_sequences > 0),
            sequences=Sequences(
                whole.names, kept, lengths[lengths > 0], n_sequences[n_sequences > 0]
            ),
            spans=spans,
            first=max(first, self.first),
            until=min(until, self.until),
        )

    def activities(self, modifiers: list[str]) -> Sequences:
        """The sessions with steps told apart by these modifiers alone."""
        require_modifiers(modifiers, self.modifiers)
        columns = [1 + self.modifiers.index(modifier) for modifier in modifiers]
        return self.sequences.renamed(
            [step_name([meaning[i] for i in [0, *columns]]) for meaning in self.meanings]
        )

    def matching(self, name: str) -> np.ndarray:
        """A mask of the steps that have this name, or this activity under any modifiers."""
        names, activities = self.sequences.names, [meaning[0] for meaning in self.meanings]
        _require(name, [*activities, *names])
        return np.array([name in pair for pair in zip(names, activities, strict=True)])

    def pattern(self, text: str) -> Pattern:
        """A pattern as designers write it, whose steps must all be in the period."""
        for step in split(text):
            _require(step, self.sequences.names)
        return split(text)

    def save(self, folder: Path) -> None:
        self.players.to_frame().write_parquet(folder / "players.parquet")
        np.save(folder / "spans.npy", self.spans)
        for key in _ARRAYS:
            np.save(folder / f"{key}.npy", getattr(self.sequences, key))
        about = [str(self.first), str(self.until), self.modifiers, self.meanings, self.notes]
        (folder / "sessions.json").write_text(json.dumps([self.sequences.names, *about]))

    @classmethod
    def load(cls, folder: Path) -> Self:
        names, first, until, *about = json.loads((folder / "sessions.json").read_text())
        arrays = [np.load(folder / f"{key}.npy", mmap_mode="r") for key in _ARRAYS]
        return cls(
            pl.read_parquet(folder / "players.parquet", glob=False).to_series(),
            Sequences(names, *arrays),
            np.load(folder / "spans.npy", mmap_mode="r"),
            date.fromisoformat(first),
            date.fromisoformat(until),
            *about,
        )


def step_name(meaning: list[str]) -> str:
    activity, *values = meaning
    return f"{activity} ({', '.join(filter(None, values))})" if any(values) else activity


def split(text: str) -> Pattern:
    return tuple(step.strip() for step in text.split(ARROW))


def _require(name: str, names: list[str]) -> None:
    if name not in names:
        close = ", ".join(map(repr, get_close_matches(name, set(names), cutoff=0)))
        raise InputError(
            f"The designers' file names {name!r}, which no player did in this period. Spell "
            f"steps as patterns.csv does, joined by {ARROW!r}. The closest: {close}."
        )
