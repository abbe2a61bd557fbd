"""Profiles as they are saved: frozen patterns, axes and centres, and who was in each."""

import json
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Literal, Self

import polars as pl
from pydantic import BaseModel

from msdmt.errors import InputError
from msdmt.patterns.sequences import Pattern
from msdmt.profiles.designers.choices import Choices
from msdmt.profiles.settings import Activities, Mining, PeriodSettings
from msdmt.settings import parse

FOLDER = "saved-profiles"
FILES = ("profiles.json", "members.json")
UNASSIGNED = "Unassigned"
_MEMBERS = {"player": pl.String, "cluster": pl.Int64, "sessions": pl.Int64}


class SavedCluster(BaseModel):
    id: str
    """A digest of the players it was found from, so that a name cannot pass to other players."""
    name: str
    """Clusters that share a name are one profile."""
    centre: list[float]
    reach: float | None
    """The greatest distance from the centre at which a player belongs; None for any."""


class Definition(BaseModel):
    format_version: Literal[1] = 1
    game: str
    first: date
    until: date
    activities: Activities
    mining: Mining
    patterns: list[Pattern]
    pattern_names: dict[str, str] = {}
    axes: list[list[float]]
    """Multiplies a player's compressed rates; see `clustering.scaling`."""
    clusters: list[SavedCluster]
    weaknesses: list[str]
    """Why the clusters should not be trusted; empty if they are clear."""


@dataclass(frozen=True)
class SavedProfiles:
    definition: Definition
    members: pl.DataFrame
    """player, cluster (-1 for none), sessions, in the period that the profiles were found in."""

    @property
    def ids(self) -> list[str]:
        return [cluster.id for cluster in self.definition.clusters]

    def named(self, choices: Choices) -> Self:
        """With the designers' names. Those given to clusters that are not here are unused."""
        clusters = [
            cluster.model_copy(update={"name": choices.profiles.get(cluster.id, cluster.name)})
            for cluster in self.definition.clusters
        ]
        names = self.definition.pattern_names | choices.pattern_names
        changes = {"clusters": clusters, "pattern_names": names}
        return replace(self, definition=self.definition.model_copy(update=changes))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "profiles.json").write_text(self.definition.model_dump_json(indent=1), "utf-8")
        (folder / "members.json").touch(0o600)
        (folder / "members.json").write_text(json.dumps(self.members.to_dict(as_series=False)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        """From the saved folder, or the output folder that holds it."""
        folder = folder / FOLDER if (folder / FOLDER).is_dir() else folder
        try:
            values = json.loads((folder / "profiles.json").read_bytes())
            if (version := values["format_version"]) == 1:
                members = pl.DataFrame(json.loads((folder / "members.json").read_bytes()), _MEMBERS)
        except (OSError, ValueError, LookupError, TypeError, pl.exceptions.PolarsError) as error:
            raise InputError(
                f"{folder} holds no whole saved profiles ({error}). "
                f"Give the {FOLDER} folder that `msdmt profile` wrote."
            ) from None
        if version != 1:
            raise InputError(f"{folder} has the newer format {version}. Upgrade msdmt to open it.")
        return cls(parse(Definition, values, folder / "profiles.json"), members)


def default_name(cluster: int) -> str:
    return f"Profile {cluster + 1}"


def period_for(asked: PeriodSettings, saved: SavedProfiles | None) -> PeriodSettings:
    """What to mine. Saved profiles bring their own activity map and gap."""
    activities, mining = asked.activities, asked.mining
    if saved:
        frozen = saved.definition
        given = activities.model_dump(exclude_defaults=True)
        changed = [f"activities.{k}" for k in given if given[k] != getattr(frozen.activities, k)]
        if mining.gap not in (0, frozen.mining.gap):
            changed.append("mining.gap")
        if changed:
            raise InputError(
                f"The saved profiles were found with another {changed[0]}, and rates would not "
                "be comparable. Leave it out to use theirs, or find new profiles."
            )
        activities = frozen.activities
        mining = frozen.mining.model_copy(update=mining.model_dump(exclude_defaults=True))
    period = {"from": asked.from_, "to": asked.to, "activities": activities, "mining": mining}
    return parse(PeriodSettings, period, "With the saved profiles' settings")
