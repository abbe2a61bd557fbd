"""From every frequent pattern to a few that tell players apart and do not repeat each other."""

from functools import partial

import numpy as np
from pydantic import BaseModel

from msdmt.errors import InputError
from msdmt.patterns.counting import count_patterns
from msdmt.patterns.sequences import ARROW, Pattern, Sequences
from msdmt.profiles.catalogue import Catalogue
from msdmt.profiles.choices import Selection
from msdmt.profiles.scaling import compress
from msdmt.profiles.sessions import split


class Candidate(BaseModel):
    pattern: Pattern
    selected: bool
    why: str
    twin: Pattern = ()
    """The pattern that it repeats, which ends the sentence `why`."""


def select(catalogue: Catalogue, sample: Sequences, choice: Selection) -> list[Candidate]:
    """The top patterns by entropy and the designers' own, each with its fate."""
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
    rates = compress(count_patterns(sample, patterns, gap) / sample.held[:, None])
    rates -= rates.mean(axis=0)
    spread = np.linalg.norm(rates, axis=0)
    varies = spread > 1e-9
    unit = rates / np.where(varies, spread, 1)
    correlation = np.round(unit.T @ unit, 9)

    def precedence(i: int) -> tuple[bool, int, bool]:
        opens = patterns[i][0] in opening
        return patterns[i] not in keep, opens - len(patterns[i]), opens

    fates: dict[int, Candidate] = {}
    standing: list[int] = []
    for i in sorted(range(len(patterns)), key=precedence):
        fate = partial(Candidate, pattern=patterns[i], selected=False)
        twin = max(standing, key=np.abs(correlation[i]).__getitem__, default=None)
        if patterns[i] in keep:
            fates[i] = fate(selected=True, why="kept by the designers")
        elif not varies[i]:
            fates[i] = fate(why="the same for every player")
        elif twin is not None and abs(correlation[i, twin]) > choice.max_correlation:
            fates[i] = fate(why=f"correlates {correlation[i, twin]:.2f} with", twin=patterns[twin])
        else:
            fates[i] = fate(selected=True, why="selected")
        if fates[i].selected:
            standing.append(i)
        if patterns[i] in drop:
            fates[i] = fate(why="dropped by the designers")
    return [fates[i] for i in range(len(patterns))]
