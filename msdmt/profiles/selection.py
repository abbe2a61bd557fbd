"""From every frequent pattern to a few that tell players apart and do not repeat each other."""

import numpy as np
from pydantic import BaseModel

from msdmt.errors import InputError
from msdmt.profiles.catalogue import Catalogue
from msdmt.profiles.choices import Selection
from msdmt.profiles.counting import count_patterns
from msdmt.profiles.sequences import ARROW, Pattern, Sequences
from msdmt.profiles.sessions import split


class Candidate(BaseModel):
    pattern: Pattern
    selected: bool
    why: str


def select(catalogue: Catalogue, sample: Sequences, choice: Selection, gap: int) -> list[Candidate]:
    """The top patterns by entropy and the designers' own, each with its fate."""
    sessions = catalogue.sessions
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
    rates = count_patterns(sample, patterns, gap) / sample.held[:, None]
    rates -= rates.mean(axis=0)
    spread = np.linalg.norm(rates, axis=0)
    varies = spread > 1e-9
    unit = rates / np.where(varies, spread, 1)
    correlation = np.round(unit.T @ unit, 9)

    def precedence(i: int) -> tuple[bool, int, bool]:
        opens = patterns[i][0] in opening
        return patterns[i] not in keep, opens - len(patterns[i]), opens

    fates: dict[int, tuple[bool, str]] = {}
    standing: list[int] = []
    for i in sorted(range(len(patterns)), key=precedence):
        twin = max(standing, key=np.abs(correlation[i]).__getitem__, default=None)
        if patterns[i] in keep:
            fates[i] = True, "kept by the designers"
        elif not varies[i]:
            fates[i] = False, "the same for every player"
        elif twin is not None and abs(correlation[i, twin]) > choice.max_correlation:
            other = ARROW.join(patterns[twin])
            fates[i] = False, f"correlates {correlation[i, twin]:.2f} with {other}"
        else:
            fates[i] = True, "selected"
        if fates[i][0]:
            standing.append(i)
        if patterns[i] in drop:
            fates[i] = False, "dropped by the designers"
    return [
        Candidate(pattern=pattern, selected=fates[i][0], why=fates[i][1])
        for i, pattern in enumerate(patterns)
    ]
