"""Who is tested, who validates and who trains. A player's part follows from their id alone."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Literal

import numpy as np

from msdmt.settings import Settings

TEST_SHARE = 0.2
VALIDATION_SHARE = 0.15  # of those who are not tested


class Split(Settings):
    by: Literal["players", "time"] = "players"
    seed: int = 0
    test_seed: int | None = None
    """Draws the test players in place of `seed`, to hold out the same ones as a tuning study."""

    def held_out(self, players: Sequence[str]) -> np.ndarray:
        """Mask of the players of whom training sees nothing, at any cutoff."""
        if self.by == "time":
            return np.zeros(len(players), bool)
        return self._fifth(players)

    def tested(self, players: Sequence[str]) -> np.ndarray:
        """Mask of the players who are scored at the test cutoff."""
        # A tuning study has seen the others' labels, whatever this split trains on.
        everyone = self.by == "time" and self.test_seed is None
        return np.ones(len(players), bool) if everyone else self._fifth(players)

    def validating(self, players: Sequence[str]) -> np.ndarray:
        """Mask of the validation players, among those not held out."""
        return _draw(players, f"validation {self.seed}") < VALIDATION_SHARE

    def _fifth(self, players: Sequence[str]) -> np.ndarray:
        seed = self.seed if self.test_seed is None else self.test_seed
        return _draw(players, f"test {seed}") < TEST_SHARE


def _draw(players: Sequence[str], purpose: str) -> np.ndarray:
    digests = (blake2b(f"{purpose} {player}".encode(), digest_size=4) for player in players)
    return np.frombuffer(b"".join(digest.digest() for digest in digests), "<u4") / 2**32
