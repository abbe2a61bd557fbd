"""Search spaces over a network's settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from msdmt.errors import InputError, unknown
from msdmt.model.settings import NetworkSettings, Sources, TrainingSettings
from msdmt.settings import Settings, merge, parse, read_yaml


class Range(Settings):
    """Of whole numbers if the setting is one."""

    low: float
    high: float
    log: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("`low` must be below `high`, and above 0 if `log` is true.")
        return self


Space = dict[str, Range | list[Any]]


class Hyperparameters(Settings):
    network: NetworkSettings = NetworkSettings()
    training: TrainingSettings = TrainingSettings()

    def flat(self) -> dict[str, Any]:
        groups = self.model_dump().items()
        return {f"{group}.{name}": value for group, own in groups for name, value in own.items()}

    def changed(self, values: Mapping[str, Any], origin: object = "space") -> Self:
        changes: dict[str, dict[str, Any]] = {}
        for key, value in values.items():
            group, _, name = key.partition(".")
            changes.setdefault(group, {})[name] = value
        return parse(type(self), merge(self.model_dump(), changes), origin)


def load_space(path: Path) -> Space:
    space: Space = {}
    defaults = Hyperparameters()
    # The weight defines the loss, so trials that differ in it could not be compared.
    tunable = [key for key in defaults.flat() if key != "training.churn_weight"]
    for key, values in read_yaml(path).items():
        if key not in tunable:
            raise InputError(f"{path}: {unknown('setting', key, tunable)}")
        listed = isinstance(values, list) and values
        space[key] = values if listed else parse(Range, values, f"{path}: {key}")
        for value in values if listed else (values["low"], values["high"]):
            defaults.changed({key: value}, path)
    return space


def is_used(key: str, sources: Sources) -> bool:
    """Whether a setting changes a network with these sources."""
    uses = {
        "network.portrait_units": sources.portrait,
        "network.embedding": sources.behavior,
        "network.vocabulary": sources.behavior,
        "network.behavior_units": sources.behavior,
        "network.filters": sources.behavior and sources.behavior != "lstm",
        "network.kernel": sources.behavior and sources.behavior != "lstm",
        "network.day_units": sources.behavior and sources.behavior != "cnn_lstm",
        "network.graph_units": sources.relation,
        "network.skip": sources.relation,
        "training.batch_size": not sources.graph_only,
    }
    return bool(uses.get(key, sources.has_network))
