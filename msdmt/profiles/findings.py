"""The third stage: describe the profiles in a period."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from msdmt.data.logs import Logs
from msdmt.notebook import ShownAsTable
from msdmt.outputs.owner import Owner
from msdmt.outputs.spreadsheet import write_csv
from msdmt.patterns.sequences import ARROW, Pattern
from msdmt.profiles.analysis.migration import Migration, moves_between, within_period
from msdmt.profiles.analysis.outcomes import Outcomes, choose_cutoff, outcomes_at
from msdmt.profiles.analysis.paths import Funnel, Routes, example_target, funnel_of, routes_into
from msdmt.profiles.analysis.summary import Profile, profile_table, summarise_profiles
from msdmt.profiles.analysis.transitions import loop_rates, shared_moves, transition_graphs
from msdmt.profiles.assignment import assign, require_compatible, with_profiles
from msdmt.profiles.catalogue import Catalogue
from msdmt.profiles.designers.choices import Choices
from msdmt.profiles.designers.folder import deliver_profiles, profiles_claim
from msdmt.profiles.fitting import Diagnostics, ProfileFit
from msdmt.profiles.saved import FOLDER, SavedProfiles
from msdmt.profiles.sessions import Sessions
from msdmt.profiles.settings import PeriodSettings


@dataclass(frozen=True, repr=False)
class ProfileFindings(ShownAsTable):
    """The profiles of a period, and the players in each. `table` has a row per profile."""

    logs: Logs
    period: PeriodSettings
    sessions: Sessions
    choices: Choices
    saved: SavedProfiles
    diagnostics: Diagnostics | None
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

    @property
    def table(self) -> pl.DataFrame:
        """profile, players, share, sessions_per_player, steps_per_session, top_pattern

        `top_pattern` is what the profile does most beyond the other players, if anything.
        """
        return profile_table(self.profiles, self.saved.definition)

    def save(self, folder: str | Path) -> None:
        """Write the CSV files and saved profiles of `msdmt profile`; `model=folder` applies them.

        `msdmt.report.profile.files.write_profiles` also writes the report, the graphs and the
        designers' file. An earlier report and graphs in the folder are removed as outdated.
        """
        claim = profiles_claim(Path(folder), Owner.of(self.logs.game), bool(self.diagnostics))
        with TemporaryDirectory() as draft:
            self.write_tables(Path(draft))
            deliver_profiles(Path(draft), claim, self.saved, self.choices)

    def write_tables(self, folder: Path) -> None:
        """The files of `save`, into an empty folder and with no checks."""
        write_csv(self.patterns, folder / "patterns.csv")
        write_csv(self.players, folder / "profiles.csv")
        if self.migration:
            write_csv(self.migration.table, folder / "migration.csv")
        if self.diagnostics:
            self.saved.save(folder / FOLDER)

    def _shown(self) -> tuple[str, pl.DataFrame, bool]:
        weak = ", with weak clusters" if self.saved.definition.weaknesses else ""
        title = ". ".join([f"Player profiles of {self.logs.game.name}{weak}", *self.warnings])
        return title, self.table, self.logs.game.simulated


def describe(
    logs: Logs,
    catalogue: Catalogue,
    source: ProfileFit | SavedProfiles,
    choices: Choices,
    cutoff: date | None = None,
) -> ProfileFindings:
    """`source` is a fit to this catalogue, or profiles saved from another period."""
    sessions = catalogue.sessions
    cutoff = choose_cutoff(logs, sessions.first, sessions.until, cutoff)
    saved = (source.saved if isinstance(source, ProfileFit) else source).named(choices)
    definition = saved.definition
    warnings = _unused_names(choices, saved)
    if isinstance(source, ProfileFit):
        members, diagnostics = saved.members, source.diagnostics
        migration = within_period(sessions, definition)
    else:
        if missing := require_compatible(sessions, definition):
            warnings.append(f"The profiles use steps that nobody took now: {', '.join(missing)}.")
        members, diagnostics = assign(sessions, definition), None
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
    return ProfileFindings(
        logs=logs,
        period=catalogue.period,
        sessions=sessions,
        choices=choices,
        saved=saved,
        diagnostics=diagnostics,
        patterns=catalogue.patterns.with_columns(selected=pl.col("pattern").is_in(selected)),
        players=players.select(
            pl.col("player").alias("player_id"), pl.col("profile").cast(pl.String), "sessions"
        ),
        profiles=summarise_profiles(sessions.sequences, definition, index, names, graphs),
        loops=loop_rates(activities, index, shared),
        routes=[routes_into(sessions, index, target) for target in targets],
        funnels=[funnel_of(sessions, index, *path) for path in choices.ideal_paths.items()],
        migration=migration,
        outcomes=outcomes_at(logs, sessions, definition, cutoff) if cutoff else None,
        warnings=warnings,
    )


def _unused_names(choices: Choices, saved: SavedProfiles) -> list[str]:
    lost = [f"{name!r} ({key})" for key, name in choices.profiles.items() if key not in saved.ids]
    patterns = {ARROW.join(pattern) for pattern in saved.definition.patterns}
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
