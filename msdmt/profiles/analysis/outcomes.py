"""Churn and payment after a cutoff, by the profile that players had before it."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl
from scipy import stats

from msdmt.data.caveats import warnings_at
from msdmt.data.cutoffs import labelled_cutoff, usable_cutoffs
from msdmt.data.labels import labels_at
from msdmt.data.logs import Logs
from msdmt.errors import InputError
from msdmt.profiles.analysis.precursors import find_precursors
from msdmt.profiles.assignment import assign, with_profiles
from msdmt.profiles.saved import Definition
from msdmt.profiles.sessions import Sessions

RESAMPLES = 500
Estimate = tuple[float, float, float]
"""A value and its 95% interval."""


@dataclass(frozen=True)
class ProfileOutcome:
    profile: str
    players: int
    churn: Estimate
    paying: Estimate | None
    spend: Estimate | None
    """Per player. None with no payers, or no payments table."""


@dataclass(frozen=True)
class Outcomes:
    cutoff: date
    by_profile: list[ProfileOutcome]
    unprofiled: int
    """Players of the cohort with no session in the period before the cutoff."""
    leaving: pl.DataFrame
    """See `find_precursors`."""
    paying: pl.DataFrame | None
    warnings: list[str]


def choose_cutoff(logs: Logs, first: date, until: date, asked: date | None) -> date | None:
    """The cutoff asked for, or else the latest usable one within the period or at its end."""
    if not asked:
        return max((day for day in usable_cutoffs(logs) if first < day <= until), default=None)
    if not first < asked <= until:
        raise InputError(
            f"The cutoff {asked} is outside the period. "
            f"Choose one from {first + timedelta(1)} to {until}."
        )
    return labelled_cutoff(logs, asked)


def outcomes_at(logs: Logs, sessions: Sessions, definition: Definition, cutoff: date) -> Outcomes:
    labels = labels_at(logs, cutoff)
    past = sessions.between(sessions.first, cutoff)
    members = with_profiles(assign(past, definition), definition).join(labels, "player")
    groups = members.sort("profile", "player").group_by("profile", maintain_order=True)
    pays = logs.game.payments is not None
    recent = past.between(cutoff - timedelta(logs.game.windows.observe), cutoff)
    known = recent.players.to_frame().join(labels, "player", "left", maintain_order="left")
    return Outcomes(
        cutoff,
        [_outcome(str(profile), group, pays) for (profile,), group in groups],
        len(labels) - len(members),
        find_precursors(recent.sequences, known["churned"]),
        find_precursors(recent.sequences, known["payment"] > 0) if pays else None,
        warnings_at(logs, cutoff),
    )


def _outcome(profile: str, group: pl.DataFrame, pays: bool) -> ProfileOutcome:
    paid = group["payment"].filter(group["payment"] > 0).to_numpy()
    return ProfileOutcome(
        profile,
        len(group),
        _share(int(group["churned"].sum()), len(group)),
        _share(len(paid), len(group)) if pays else None,
        _mean(paid, len(group)) if len(paid) else None,
    )


def _share(count: int, players: int) -> Estimate:
    low, high = stats.binomtest(count, players).proportion_ci(method="wilson")
    return count / players, low, high


def _mean(paid: np.ndarray, players: int) -> Estimate:
    """A bootstrap over players, which need only draw the payers among them."""
    rng = np.random.default_rng(0)
    payers = rng.binomial(players, len(paid) / players, RESAMPLES)
    low, high = np.quantile([rng.choice(paid, n).sum() for n in payers], [0.025, 0.975])
    return paid.sum() / players, low / players, high / players
