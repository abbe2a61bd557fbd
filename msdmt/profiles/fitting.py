"""The second stage: select patterns, cluster a sample of players, and check cluster validity."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from msdmt.profiles.assignment import assign
from msdmt.profiles.catalogue import Catalogue
from msdmt.profiles.clustering.algorithms import Partition, Solution, choose, compare_algorithms
from msdmt.profiles.clustering.scaling import SessionCounts, fit_axes, project
from msdmt.profiles.clustering.selection import Candidate, select
from msdmt.profiles.clustering.validity import ValidityCheck, check_validity
from msdmt.profiles.designers.choices import Clustering, Selection
from msdmt.profiles.saved import Definition, SavedCluster, SavedProfiles, default_name
from msdmt.profiles.sessions import Sessions

SAMPLE_PLAYERS = 10_000
FEWEST_PLAYERS = 10


class Diagnostics(BaseModel):
    """How the profiles were found."""

    candidates: list[Candidate]
    sampled: int
    solutions: list[Solution]
    chosen: Solution | None
    checks: list[ValidityCheck]


@dataclass(frozen=True)
class ProfileFit:
    saved: SavedProfiles
    diagnostics: Diagnostics

    def save(self, folder: Path) -> None:
        self.saved.save(folder)
        (folder / "diagnostics.json").write_text(self.diagnostics.model_dump_json(), "utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        diagnostics = Diagnostics.model_validate_json((folder / "diagnostics.json").read_bytes())
        return cls(SavedProfiles.load(folder), diagnostics)


def fit_profiles(
    game: str, catalogue: Catalogue, selection: Selection, clustering: Clustering
) -> ProfileFit:
    sessions, period, gap = catalogue.sessions, catalogue.period, catalogue.period.mining.gap
    sampled = _sample(sessions)
    sample, players = sessions.sequences.take(sampled), sessions.players.filter(sampled)
    candidates = select(catalogue, sample, selection)
    patterns = [candidate.pattern for candidate in candidates if candidate.selected]
    counts = SessionCounts.of(sample, patterns, gap)
    axes = fit_axes(counts)
    points = project(counts.rates(), axes)

    enough = patterns and len(points) >= FEWEST_PLAYERS
    results = compare_algorithms(points, clustering.k) if enough else []
    solutions = [solution for solution, _ in results]
    if chosen := choose(solutions, clustering):
        partition = results[solutions.index(chosen)][1]
        checks = check_validity(counts, axes, partition, chosen)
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
    diagnostics = Diagnostics(
        candidates=candidates,
        sampled=len(points),
        solutions=solutions,
        chosen=chosen,
        checks=checks,
    )
    return ProfileFit(_largest_first(definition, assign(sessions, definition)), diagnostics)


def _sample(sessions: Sessions) -> np.ndarray:
    """A mask of regular players. Those with few sessions would only add noise."""
    regulars = np.flatnonzero(sessions.regulars())
    sampled = np.zeros(len(sessions.players), bool)
    sampled[np.random.default_rng(0).permutation(regulars)[:SAMPLE_PLAYERS]] = True
    return sampled


def _clusters(partition: Partition, players: pl.Series) -> list[SavedCluster]:
    clusters = []
    for label, (centre, reach) in enumerate(zip(partition.centres, partition.reach, strict=True)):
        members = repr(players.filter(partition.found == label).to_list())
        key = "c" + sha256(members.encode()).hexdigest()[:8]
        limit = None if np.isinf(reach) else reach
        clusters.append(SavedCluster(id=key, name="", centre=centre.tolist(), reach=limit))
    return clusters


def _largest_first(definition: Definition, members: pl.DataFrame) -> SavedProfiles:
    sizes = np.bincount(members["cluster"] + 1, minlength=len(definition.clusters) + 1)[1:]
    order = np.argsort(-sizes, kind="stable")
    clusters = [
        definition.clusters[old].model_copy(update={"name": default_name(new)})
        for new, old in enumerate(order)
    ]
    renumbered = np.append(np.argsort(order), -1)[members["cluster"]]
    definition = definition.model_copy(update={"clusters": clusters})
    return SavedProfiles(definition, members.with_columns(cluster=renumbered))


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
