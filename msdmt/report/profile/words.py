"""Patterns and profiles in words."""

from datetime import date, timedelta
from itertools import groupby

import numpy as np

from msdmt.patterns.sequences import ARROW, Pattern
from msdmt.profiles.findings import Findings, Profile
from msdmt.profiles.scaling import KNEE, compress
from msdmt.report.numbers import percent

NOTABLE = 1.5
"""How many times more or less often than others a profile must do something for it to be said."""


def spell(pattern: Pattern) -> str:
    """With long runs of one step counted rather than written out."""
    runs = [(step, len(list(run))) for step, run in groupby(pattern)]
    return ARROW.join(f"{step} \u00d7{n}" if n > 2 else ARROW.join([step] * n) for step, n in runs)


def label(findings: Findings, pattern: Pattern) -> str:
    """The designers' name for a pattern, or else its steps."""
    return findings.saved.definition.pattern_names.get(ARROW.join(pattern)) or spell(pattern)


def days(first: date, until: date) -> str:
    last = until - timedelta(1)
    return str(first) if first == last else f"{first} to {last}"


def share_of(findings: Findings, profile: Profile) -> str:
    return percent(profile.players / len(findings.players))


def habits(findings: Findings, profile: Profile) -> tuple[list[str], list[str]]:
    """What the profile does more than other players, and what less; the most marked first."""
    others = [other for other in findings.profiles if other is not profile]
    if not others:
        return [], []
    # Averaged on the log scale, or one small profile of bots would set the norm for everyone.
    logs = [compress(other.loadings) for other in others]
    rest = KNEE * np.expm1(np.average(logs, axis=0, weights=[other.players for other in others]))
    more, less = [], []
    for i in np.argsort(-np.abs(compress(profile.loadings) - compress(rest)), kind="stable"):
        own, name = profile.loadings[i], label(findings, findings.saved.definition.patterns[i])
        text = f"{name}, {own:.2f} times a session against a typical {rest[i]:.2f}"
        if own > NOTABLE * rest[i]:
            more.append(text)
        elif rest[i] > NOTABLE * own:
            less.append(text)
    return more, less


def headline(findings: Findings, profile: Profile) -> str:
    more, less = habits(findings, profile)
    if more:
        return f"More {more[0]}"
    return "No habit of its own: less of most patterns" if less else "Like the average player"


def description(findings: Findings, profile: Profile) -> tuple[str, list[str]]:
    """A paragraph on the profile's size, and a line for each of its habits."""
    more, less = habits(findings, profile)
    everyone = findings.sessions.sequences
    size = (
        f"{profile.players:,} players, {share_of(findings, profile)} of all. On average each "
        f"played {profile.sessions / profile.players:.1f} sessions of "
        f"{profile.steps / profile.sessions:.1f} steps; for all players it is "
        f"{everyone.held.mean():.1f} sessions of {everyone.lengths.mean():.1f}."
    )
    if less and not more:
        size += " They are not committed to any of the patterns."
    lines = [f"More than other players: {habit}." for habit in more[:3]]
    return size, lines + [f"Less than other players: {habit}." for habit in less[:2]]
