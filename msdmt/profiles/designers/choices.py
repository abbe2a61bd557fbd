"""The designers' file. Nothing in it changes what is mined."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from msdmt.settings import Settings, parse, read_yaml

Method = Literal["ward", "kmeans", "hdbscan"]


def _named(names: Any) -> Any:
    """Leave out the names that are blank."""
    if not isinstance(names, Mapping):
        return names
    texts = {key: _text(name) for key, name in names.items() if name is not None}
    return {key: name for key, name in texts.items() if name}


def _text(value: Any) -> str:
    """A list of steps is joined into a path."""
    return " > ".join(map(str, value)) if isinstance(value, list) else str(value).strip()


Names = Annotated[dict[str, str], BeforeValidator(_named)]
Texts = Annotated[
    list[str], BeforeValidator(lambda value: value if isinstance(value, list) else [value])
]


class _Section(Settings):
    @model_validator(mode="before")
    @classmethod
    def _blank_is_default(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        return {key: value for key, value in values.items() if value is not None}


class Selection(_Section):
    keep: Texts = Field(default_factory=list)
    """Patterns to use whatever their rank, written like `shop > buy`."""
    drop: Texts = Field(default_factory=list)
    """Patterns to leave out. Nothing takes their place."""
    start_events: Texts = Field(default_factory=list)
    """Activities that every session opens with, and so add nothing to the start of a pattern."""
    top: int = Field(default=30, ge=0, le=200)
    """How many patterns to consider, highest entropy first."""
    max_correlation: float = Field(default=0.95, gt=0, le=1)
    """Of two patterns whose rates correlate more than this, the longer one stays."""


class Clustering(_Section):
    method: Method = "ward"
    """ward, kmeans or hdbscan."""
    k: int | None = Field(default=None, ge=2, le=20)
    """How many clusters, for ward and kmeans. Blank: chosen from 2 to 8."""


class Graphs(_Section):
    edge_share: float = Field(default=0.5, ge=0, le=1)
    """A move is drawn if this share of a profile's players make it."""
    modifiers: Texts = Field(default_factory=list)
    """Modifiers that split an activity into several nodes."""


class Choices(_Section):
    format_version: Literal[1] = 1
    profiles: Names = Field(default_factory=dict)
    """Write a name after each id. Clusters with the same name merge into one profile."""
    pattern_names: Names = Field(default_factory=dict)
    """What to call patterns in the report."""
    routes_into: Texts = Field(default_factory=list)
    """Activities whose ways in the report should show."""
    ideal_paths: Names = Field(default_factory=dict)
    """Paths to compare with real play, like `Upgrade: mission > safe area > vendor`."""
    patterns: Selection = Selection()
    clustering: Clustering = Clustering()
    graphs: Graphs = Graphs()


def load_choices(path: Path | None) -> Choices:
    return parse(Choices, read_yaml(path), path) if path else Choices()
