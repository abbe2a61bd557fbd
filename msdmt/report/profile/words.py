"""Patterns and profiles in words."""

from datetime import date, timedelta
from itertools import groupby

from msdmt.patterns.sequences import ARROW, Pattern
from msdmt.profiles.analysis.summary import Profile, differences
from msdmt.profiles.findings import ProfileFindings
from msdmt.report.numbers import percent


def spell(pattern: Pattern) -> str:
    """With long runs of one step counted rather than written out."""
    runs = [(step, len(list(run))) for step, run in groupby(pattern)]
    return ARROW.join(f"{step} \u00d7{n}" if n > 2 else ARROW.join([step] * n) for step, n in runs)


def label(findings: ProfileFindings, pattern: Pattern) -> str:
    """The designers' name for a pattern, or else its steps."""
    return findings.saved.definition.pattern_names.get(ARROW.join(pattern)) or spell(pattern)


def days(first: date, until: date) -> str:
    last = until - timedelta(1)
    return str(first) if first == last else f"{first} to {last}"


def share_of(findings: ProfileFindings, profile: Profile) -> str:
    return percent(profile.players / len(findings.players))


def habits(findings: ProfileFindings, profile: Profile) -> tuple[list[str], list[str]]:
    """What the profile does more than other players, and what less; the most marked first."""

    def line(pattern: Pattern, own: float, rest: float) -> str:
        return f"{label(findings, pattern)}, {own:.2f} times a session against a typical {rest:.2f}"

    more, less = differences(profile, findings.profiles, findings.saved.definition.patterns)
    return [line(*each) for each in more], [line(*each) for each in less]


def headline(findings: ProfileFindings, profile: Profile) -> str:
    more, less = habits(findings, profile)
    if more:
        return f"More {more[0]}"
    return "No typical pattern: less of most of them" if less else "Like the average player"


def description(findings: ProfileFindings, profile: Profile) -> tuple[str, list[str]]:
    """A paragraph on the profile's size, and a line for each of its habits."""
    more, less = habits(findings, profile)
    everyone = findings.sessions.sequences
    size = (
        f"{profile.players:,} players, {share_of(findings, profile)} of all. On average each "
        f"played {profile.sessions / profile.players:.1f} sessions of "
        f"{profile.steps / profile.sessions:.1f} steps; for all players it is "
        f"{everyone.n_sequences.mean():.1f} sessions of {everyone.lengths.mean():.1f}."
    )
    if less and not more:
        size += " They show none of the patterns more than other players do."
    lines = [f"More than other players: {habit}." for habit in more[:3]]
    return size, lines + [f"Less than other players: {habit}." for habit in less[:2]]
