"""Who is tied to whom among a cohort, from the social window of an edge or membership table."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from scipy import sparse

from msdmt.data.codes import place_in
from msdmt.data.days import before
from msdmt.data.logs import Logs

MAX_GROUP = 1000
"""A larger group is no circle of acquaintances, and is most often a "no guild" value."""
MAX_GROUP_PAIRS = 100_000_000


@dataclass(frozen=True)
class Ties:
    links: sparse.csr_array
    """Sources by targets for an edge list; players by groups for a membership table."""
    grouped: bool
    rows: int
    """In the social window."""
    dangling: int
    """How many of those rows name a player outside the cohort."""
    warnings: list[str]

    def pairs(self, directed: bool = False) -> sparse.csr_array:
        """Binary, with sorted indices and no self-loops; symmetric unless `directed`."""
        links = self.links
        pairs = links @ links.T if self.grouped else links if directed else links + links.T
        pairs = sparse.csr_array(pairs, dtype=np.float32)
        if self.grouped:
            pairs.data[
                pairs.indices
                == np.repeat(np.arange(links.shape[0], dtype=np.int32), np.diff(pairs.indptr))
            ] = 0
            pairs.eliminate_zeros()
        pairs.sort_indices()
        return pairs


def ties_at(logs: Logs, name: str, cutoff: date, players: pl.Series) -> Ties:
    relation = logs.game.relations[name]
    warnings: list[str] = []
    table = logs.scan(f"relation-{list(logs.game.relations).index(name)}")
    if relation.left:  # a tie is known to last, however old, until it is seen to end
        table = table.filter(pl.col("day") < cutoff, (pl.col("left") >= cutoff).fill_null(True))
    elif not relation.fixed:
        table = table.filter(before(cutoff, logs.game.windows.social))
    rows = table.select(["player", "group"] if relation.group else ["source", "target"]).collect()
    total = len(rows)
    if relation.group:
        dangling = int((place_in(players, rows["player"]) < 0).sum())
        rows, warnings = _small_groups(name, rows.unique())
        first = place_in(players, rows["player"])
        second = rows["group"].to_physical().rank("dense").cast(pl.Int32).to_numpy() - 1
    else:
        first, second = (place_in(players, end) for end in rows)
        dangling = int(((first < 0) | (second < 0)).sum())
    inside = (first >= 0) & (second >= 0)
    first, second = first[inside], second[inside]
    width = int(second.max(initial=0)) + 1 if relation.group else len(players)
    links = sparse.csr_array((np.ones(len(first), bool), (first, second)), (len(players), width))
    if not (np.bincount(second) > 1).any() if relation.group else not len(first):
        warnings.append(
            f"The relation {name!r} matches nobody in the cohort: none of its {total:,} rows in "
            "the social window ties two of them, so its graph is empty."
        )
    return Ties(links, bool(relation.group), total, dangling, warnings)


def _small_groups(name: str, members: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Leave out the groups over the size limit, which falls if there are too many pairs."""
    size = members.select(pl.len().over("group")).to_series()
    # Each member of a group of n has n pairs, so these are the pairs in groups up to each size.
    pairs = np.cumsum(np.bincount(size.to_numpy(), weights=size.to_numpy()))
    over = np.flatnonzero(pairs > MAX_GROUP_PAIRS)
    limit = min(MAX_GROUP, int(over[0]) - 1) if len(over) else MAX_GROUP
    large = members.filter(size > limit)["group"].cast(pl.String)
    if not len(large):
        return members, []
    return members.filter(size <= limit), [
        f"The relation {name!r} leaves out groups of over {limit:,} members: {large.n_unique():,}, "
        f"such as {large.min()!r}, with {len(large):,} members in all."
    ]
