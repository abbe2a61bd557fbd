"""Where in a table a fault is concentrated, since most last only some days."""

import numpy as np
import polars as pl

_ENOUGH_PLAYERS = 15


def best_stretch(evidence: np.ndarray) -> slice:
    """The consecutive values with the largest sum."""
    totals = np.r_[0, evidence.cumsum()]
    stop = int((totals - np.minimum.accumulate(totals)).argmax())
    return slice(int(totals[: stop + 1].argmin()), stop)


def flagged_stretch(rows: pl.DataFrame, flag: str, most: float) -> pl.DataFrame:
    """The run of rows in which `flag` most exceeds the share `most`, if by more than chance."""
    stretch = rows[best_stretch(rows[flag].to_numpy() - most)]
    excess = (stretch[flag].to_numpy() - most).sum()
    several = stretch["player"].filter(stretch[flag]).n_unique() >= _ENOUGH_PLAYERS
    beyond_chance = excess > 2 * np.sqrt(len(stretch) * most * (1 - most))
    return stretch if several and beyond_chance else rows.clear()
