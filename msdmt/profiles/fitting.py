"""The second stage: select patterns, cluster a sample of regular players, and judge the result."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from msdmt.profiles.assignment import assign
from msdmt.profiles.catalogue import Catalogue
from msdmt.profiles.choices import Clustering, Selection
from msdmt.profiles.clustering import Partition, Trial, choose, try_all
from msdmt.profiles.counting import count_patterns
from msdmt.profiles.saved import Cluster, Definition, SavedProfiles
from msdmt.profiles.scaling import Habits, fit_axes, place
from msdmt.profiles.selection import Candidate, select
from msdmt.profiles.sessions import Sessions
from msdmt.profiles.strength import Check, judge

SAMPLE_PLAYERS = 10_000
FEWEST_PLAYERS = 10


class Evidence(BaseModel):
    """How the profiles were found."""

    candidates: list[Candidate]
    sampled: int
    trials: list[Trial]
    chosen: Trial | None
    checks: list[Check]


@dataclass(frozen=True)
class Fit:
    saved: SavedProfiles
    evidence: Evidence

    def save(self, folder: Path) -> None:
        self.saved.save(folder)
        (folder / "evidence.json").write_text(self.evidence.model_dump_json(), "utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        evidence = Evidence.model_validate_json((folder / "evidence.json").read_bytes())
        return cls(SavedProfiles.load(folder), evidence)


def fit_profiles(
    game: str, catalogue: Catalogue, selection: Selection, clustering: Clustering
) -> Fit:
    sessions, period, gap = catalogue.sessions, catalogue.period, catalogue.period.mining.gap
    sampled = _sample(sessions)
    sample, players = sessions.sequences.take(sampled), sessions.players.filter(sampled)
    candidates = select(catalogue, sample, selection, gap)
    patterns = [candidate.pattern for candidate in candidates if candidate.selected]
    habits = Habits(count_patterns(sample.apart(), patterns, gap), sample.lengths, sample.held)
    axes = fit_axes(habits)
    points = place(habits.rates(), axes)

    enough = len(patterns) > 0 and len(points) >= FEWEST_PLAYERS
    results = try_all(points, clustering.k) if enough else []
    trials = [trial for trial, _ in results]
    if chosen := choose(trials, clustering):
        partition = results[trials.index(chosen)][1]
        checks = judge(habits, axes, partition, chosen)
        weaknesses = [check.weakness for check in checks if check.weakness]
    else:
        partition, checks = Partition.of(points, np.zeros(len(points), int)), []
        weaknesses = [_why_none(len(catalogue.patterns), len(patterns), len(points), clustering)]

    definition = Definition(
        game=game,
        first=sessions.first,
        until=sessions.until,
        activities=period.activities.model_copy(update={"modifiers": sessions.modifiers}),
        mining=period.mining,
        patterns=patterns,
        axes=axes.tolist(),
        clusters=_clusters(partition, players),
        weaknesses=weaknesses,
    )
    evidence = Evidence(
        candidates=candidates,
        sampled=len(points),
        trials=trials,
        chosen=chosen,
        checks=checks,
    )
    return Fit(SavedProfiles(definition, assign(sessions, definition)), evidence)


def _sample(sessions: Sessions) -> np.ndarray:
    """A mask of regular players. Those with few sessions would only add their luck."""
    regulars = np.flatnonzero(sessions.sequences.held >= sessions.regular_sessions())
    sampled = np.zeros(len(sessions.players), bool)
    sampled[np.random.default_rng(0).permutation(regulars)[:SAMPLE_PLAYERS]] = True
    return sampled


def _clusters(partition: Partition, players: pl.Series) -> list[Cluster]:
    """Largest first."""
    groups = [players.filter(partition.found == label) for label in range(len(partition.centres))]
    order = sorted(range(len(groups)), key=lambda label: -len(groups[label]))
    return [
        Cluster(
            id="c" + sha256(repr(groups[label].sort().to_list()).encode()).hexdigest()[:8],
            name=f"Profile {number}",
            centre=partition.centres[label].tolist(),
            reach=None if np.isinf(partition.reach[label]) else partition.reach[label],
        )
        for number, label in enumerate(order, 1)
    ]


def _why_none(frequent: int, selected: int, players: int, clustering: Clustering) -> str:
    if not frequent and not selected:
        return (
            "no pattern is frequent, so sessions may be single events; lower "
            "mining.min_support or mining.min_length, or raise activities.session_gap"
        )
    if players < FEWEST_PLAYERS:
        return f"clustering needs {FEWEST_PLAYERS} regular players, and there are {players}"
    if not selected:
        return "no pattern that tells players apart is left"
    return f"{clustering.method} found no groups"
