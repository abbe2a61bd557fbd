"""The third stage: everything there is to say about profiles in a period."""

from dataclasses import dataclass
from datetime import date

import networkx as nx
import numpy as np
import polars as pl

from msdmt.data.logs import Logs
from msdmt.patterns.sequences import ARROW, Pattern, Sequences
from msdmt.profiles.assignment import assign, rates_of, require_fit, with_profiles
from msdmt.profiles.catalogue import Catalogue
from msdmt.profiles.choices import Choices
from msdmt.profiles.fitting import Evidence, Fit
from msdmt.profiles.migration import Migration, moves_between, within_period
from msdmt.profiles.outcomes import Outcomes, choose_cutoff, outcomes_at
from msdmt.profiles.paths import Funnel, Routes, example_target, follow, routes_into
from msdmt.profiles.saved import Definition, SavedProfiles
from msdmt.profiles.sessions import Sessions
from msdmt.profiles.settings import Period
from msdmt.profiles.transitions import loop_rates, shared_moves, transition_graphs


@dataclass(frozen=True)
class Profile:
    name: str
    players: int
    sessions: int
    steps: int
    loadings: np.ndarray
    """The players' mean rate of each of the definition's patterns."""
    graph: nx.DiGraph
    """Every move; see `transitions`."""


@dataclass(frozen=True)
class Findings:
    logs: Logs
    period: Period
    sessions: Sessions
    choices: Choices
    saved: SavedProfiles
    evidence: Evidence | None
    """None if saved profiles were applied."""
    patterns: pl.DataFrame
    """pattern, length, support, entropy, selected"""
    players: pl.DataFrame
    """player_id, profile, sessions"""
    profiles: list[Profile]
    """Those that have players. Arrays by profile follow this order."""
    loops: dict[Pattern, np.ndarray]
    routes: list[Routes]
    funnels: list[Funnel]
    migration: Migration | None
    outcomes: Outcomes | None
    """None if no cutoff in the period has a whole label window."""
    warnings: list[str]


def describe(
    logs: Logs,
    catalogue: Catalogue,
    source: Fit | SavedProfiles,
    choices: Choices,
    cutoff: date | None = None,
) -> Findings:
    """`source` is a fit to this catalogue, or profiles saved from another period."""
    sessions = catalogue.sessions
    cutoff = choose_cutoff(logs, sessions.first, sessions.until, cutoff)
    saved = (source.saved if isinstance(source, Fit) else source).named(choices)
    definition = saved.definition
    warnings = _unused_names(choices, definition)
    if isinstance(source, Fit):
        members, evidence = saved.members, source.evidence
        migration = within_period(sessions, definition)
    else:
        if missing := require_fit(sessions, definition):
            warnings.append(f"The profiles use steps that nobody took now: {', '.join(missing)}.")
        members, evidence = assign(sessions, definition), None
        periods = (definition.first, definition.until), (sessions.first, sessions.until)
        migration = Migration(*periods, moves_between(saved.members, members, definition))

    players = with_profiles(members, definition)
    names = players["profile"].unique().sort().to_list()
    index = players["profile"].rank("dense").to_numpy().astype(np.int64) - 1
    activities = sessions.activities(choices.graphs.modifiers)
    graphs = transition_graphs(activities, index)
    shared = [shared_moves(graph, choices.graphs.edge_share) for graph in graphs]
    selected = [ARROW.join(pattern) for pattern in definition.patterns]
    targets = choices.routes_into or [example_target(sessions)]
    return Findings(
        logs=logs,
        period=catalogue.period,
        sessions=sessions,
        choices=choices,
        saved=saved,
        evidence=evidence,
        patterns=catalogue.patterns.with_columns(selected=pl.col("pattern").is_in(selected)),
        players=players.select(
            pl.col("player").alias("player_id"), pl.col("profile").cast(pl.String), "sessions"
        ),
        profiles=_profiles(sessions.sequences, definition, index, names, graphs),
        loops=loop_rates(activities, index, shared),
        routes=[routes_into(sessions, index, target) for target in targets],
        funnels=[follow(sessions, index, *path) for path in choices.ideal_paths.items()],
        migration=migration,
        outcomes=outcomes_at(logs, sessions, definition, cutoff) if cutoff else None,
        warnings=warnings,
    )


def _profiles(
    sequences: Sequences,
    definition: Definition,
    index: np.ndarray,
    names: list[str],
    graphs: list[nx.DiGraph],
) -> list[Profile]:
    rates = np.zeros((len(names), len(definition.patterns)))
    for rows, part in sequences.parts():
        rates += np.eye(len(names))[index[rows]].T @ rates_of(part, definition)
    players, sessions, steps = (
        np.bincount(index, weights).astype(int).tolist()
        for weights in (None, sequences.held, sequences.sizes)
    )
    loadings = rates / np.array(players)[:, None]
    return list(map(Profile, names, players, sessions, steps, loadings, graphs))


def _unused_names(choices: Choices, definition: Definition) -> list[str]:
    ids = {cluster.id for cluster in definition.clusters}
    lost = [f"{name!r} ({key})" for key, name in choices.profiles.items() if key not in ids]
    patterns = {ARROW.join(pattern) for pattern in definition.patterns}
    idle = [
        f"{name!r} ({key})" for key, name in choices.pattern_names.items() if key not in patterns
    ]
    warnings = []
    if lost:
        warnings.append(
            f"The clusters named {', '.join(lost)} are not among the present ones, so those names "
            "are not used. Name the new ids in the newest designers' file, or give the earlier "
            "saved profiles as `model`."
        )
    if idle:
        warnings.append(f"These named patterns are not among those selected: {', '.join(idle)}.")
    return warnings
