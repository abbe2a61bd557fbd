"""Feature selection: the frequent patterns of highest entropy, less the correlated ones."""

from functools import partial

import numpy as np
from pydantic import BaseModel

from msdmt.errors import InputError
from msdmt.patterns.counting import count_patterns
from msdmt.patterns.sequences import ARROW, Pattern, Sequences
from msdmt.profiles.catalogue import Catalogue
from msdmt.profiles.clustering.scaling import compress
from msdmt.profiles.designers.choices import Selection
from msdmt.profiles.sessions import split


class Candidate(BaseModel):
    pattern: Pattern
    selected: bool
    why: str
    twin: Pattern = ()
    """The selected pattern that it correlates with; `why` is followed by this."""


def select(catalogue: Catalogue, sample: Sequences, choice: Selection) -> list[Candidate]:
    """The top patterns by entropy and the designers' own, each marked as selected or not."""
    sessions, gap = catalogue.sessions, catalogue.period.mining.gap
    keep = [sessions.pattern(text) for text in choice.keep]
    drop = {sessions.pattern(text) for text in choice.drop}
    if both := drop.intersection(keep):
        raise InputError(f"{ARROW.join(min(both))!r} is under both keep and drop. Remove one.")
    opening = {
        sessions.sequences.names[code]
        for name in choice.start_events
        for code in np.flatnonzero(sessions.matching(name))
    }
    ranked = map(split, catalogue.patterns["pattern"].head(choice.top))
    patterns = list(dict.fromkeys([*ranked, *keep]))
    # Compressed, or a few extreme players would make everything correlate.
    rates = compress(count_patterns(sample, patterns, gap) / sample.n_sequences[:, None])
    rates -= rates.mean(axis=0)
    spread = np.linalg.norm(rates, axis=0)
    varies = spread > 1e-9
    unit = rates / np.where(varies, spread, 1)
    correlation = np.round(unit.T @ unit, 9)

    def precedence(i: int) -> tuple[bool, int, bool]:
        opens = patterns[i][0] in opening
        return patterns[i] not in keep, opens - len(patterns[i]), opens

    candidates: dict[int, Candidate] = {}
    selected: list[int] = []
    for i in sorted(range(len(patterns)), key=precedence):
        candidate = partial(Candidate, pattern=patterns[i], selected=False)
        twin = max(selected, key=np.abs(correlation[i]).__getitem__, default=None)
        if patterns[i] in keep:
            candidates[i] = candidate(selected=True, why="kept by the designers")
        elif not varies[i]:
            candidates[i] = candidate(why="the same for every player")
        elif twin is not None and abs(correlation[i, twin]) > choice.max_correlation:
            candidates[i] = candidate(
                why=f"correlates {correlation[i, twin]:.2f} with", twin=patterns[twin]
            )
        else:
            candidates[i] = candidate(selected=True, why="selected")
        if candidates[i].selected:
            selected.append(i)
        if patterns[i] in drop:
            candidates[i] = candidate(why="dropped by the designers")
    return [candidates[i] for i in range(len(patterns))]
