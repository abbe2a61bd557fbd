"""Reasons for each player's forecast, from the trees' SHAP values. Associations, not causes."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import sparse

from msdmt.features.names import ABOUT_THE_CUTOFF, family
from msdmt.forecast.ensemble.trees import Trees

_REASONS = 3
_FAINT = 0.02
_AT_ONCE = 4096


def reasons(trees: Trees, names: list[str], table: np.ndarray, parts: Sequence[int]) -> pl.Series:
    """Per row of `table`, the features that move these parts most, with their values."""
    # Look-backs of one quantity share their credit, so they count as one reason.
    families = np.unique([family(name) for name in names], return_inverse=True)[1]
    shown = np.array([name not in ABOUT_THE_CUTOFF for name in names], np.float64)
    members = sparse.csr_array((shown, (np.arange(len(names)), families)))
    texts = []
    for start in range(0, len(table), _AT_ONCE):
        values = table[start : start + _AT_ONCE]
        moves = np.sum([trees.contributions(values, part) for part in parts], axis=0)
        totals, rows = moves @ members, np.arange(len(values))
        ranked = []
        for chosen in np.argsort(-np.abs(totals), kind="stable").T[:_REASONS]:
            total = totals[rows, chosen]
            pulls = np.where(families == chosen[:, None], moves * np.sign(total)[:, None], -np.inf)
            feature = pulls.argmax(axis=1)
            ranked.append(
                list(map(_words, (names[f] for f in feature), values[rows, feature], total))
            )
        texts += ["; ".join(filter(None, own)) for own in zip(*ranked, strict=True)]
    return pl.Series(texts, dtype=pl.String)


def _words(feature: str, value: float, move: float) -> str:
    if abs(move) < _FAINT:
        return ""
    number = "none" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2g}"
    return f"{feature} = {number}: {'higher' if move > 0 else 'lower'}"
