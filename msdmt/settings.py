"""Strict settings, read from YAML, with mistakes explained in a line each."""

import reprlib
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from msdmt.errors import InputError
from msdmt.files import hide_urls, local_path

CONFIGS = Path(__file__).parent.parent / "configs"
_MAX_BYTES = 1_000_000
_MAX_VALUES = 50_000
_MAX_DEPTH = 50
_MAX_PROBLEMS = 10


class Settings(BaseModel):
    """Base of everything that users write. A field's docstring is its help text."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
        hide_input_in_errors=True,
        model_title_generator=lambda model: model.__name__.removesuffix("Settings"),
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        valid = [field.alias or name for name, field in cls.model_fields.items()]
        for key in values if isinstance(values, Mapping) else ():
            if key not in valid and key not in cls.model_fields:
                close = get_close_matches(str(key)[:100], valid, n=1)
                hint = f"Did you mean {close[0]!r}?" if close else f"Use: {', '.join(valid)}."
                raise ValueError(f"unknown key {_shown(key)}. {hint}")
        return values


S = TypeVar("S", bound=BaseModel)


def parse(model: type[S], values: Any, origin: object) -> S:
    """Validate `values`. Errors name their `origin`, which is usually a file."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InputError("\n".join(f"{origin}: {line}" for line in explain(error))) from None


def explain(error: ValidationError) -> Iterator[str]:
    problems = error.errors()
    for problem in problems[:_MAX_PROBLEMS]:
        place = _short(".".join(map(str, problem["loc"])), 100)
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "missing":
            message = "this key is required. Add it."
        elif problem["type"].startswith("date_"):
            message = f"write a date as 2021-03-16, not {_shown(problem['input'])}."
        elif problem["type"] != "value_error":
            message += f", not {_shown(problem['input'])}."
        yield f"{place}: {_short(message)}" if place else _short(message)
    if len(problems) > _MAX_PROBLEMS:
        yield f"and {len(problems) - _MAX_PROBLEMS:,} more mistakes."


def _shown(value: object) -> str:
    brief = reprlib.Repr()
    brief.maxlevel, brief.maxstring, brief.maxother = 2, _MAX_BYTES, 80  # a cut URL is not hidden
    return _short(brief.repr(value), 80)


def _short(text: str, length: int = 500) -> str:
    text = hide_urls(text)
    return text if len(text) <= length else f"{text[:length]}..."


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with local_path(path).open("rb") as file:
            text = file.read(_MAX_BYTES + 1)
        _check_size(text, path)
        values = YAML(typ="safe", pure=True).load(text)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        problem = _short(str(error.problem), 200)
        raise InputError(f"{path} is not valid YAML. Fix line {line}: {problem}.") from None
    except YAMLError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except ValueError as error:
        problem = _short(str(error), 200)
        raise InputError(f"{path} holds a date or number that does not exist: {problem}.") from None
    except (TypeError, LookupError, AssertionError):  # a list as a key, a bad tag or version
        raise InputError(f"{path} must hold plain `key: value` lines.") from None
    if not isinstance(values, dict | None):
        raise InputError(f"{path} must hold `key: value` lines.")
    return values or {}


def _check_size(text: bytes, path: Path) -> None:
    """Measure the document as it would be with its aliases written out, without building it."""
    too_large = InputError(
        f"{path} is too large for settings. With its aliases written out, keep it within "
        f"{_MAX_BYTES:,} bytes, {_MAX_VALUES:,} values and {_MAX_DEPTH} levels."
    )
    if len(text) > _MAX_BYTES:
        raise too_large
    values = characters = depth = 0
    for event in _expanded_events(text):
        values += isinstance(event, events.NodeEvent)
        characters += len(getattr(event, "value", ""))
        depth += _nesting(event)
        if values > _MAX_VALUES or characters > _MAX_BYTES or depth >= _MAX_DEPTH:
            raise too_large


def _expanded_events(text: bytes) -> Iterator[events.Event]:
    """An alias repeats the events of its anchor: for ever, if it is inside that anchor."""
    seen: list[events.Event] = []
    anchors: dict[str | None, int] = {}
    for event in YAML(typ="safe", pure=True).parse(text):
        if not isinstance(event, events.AliasEvent):
            anchors[getattr(event, "anchor", None)] = len(seen)
            seen.append(event)
            yield event
        elif event.anchor in anchors:
            depth = 0
            for place in count(anchors[event.anchor]):
                seen.append(seen[place])
                yield seen[place]
                if not (depth := depth + _nesting(seen[place])):
                    break


def _nesting(event: events.Event) -> int:
    if isinstance(event, events.CollectionStartEvent):
        return 1
    return -1 if isinstance(event, events.CollectionEndEvent) else 0


def write_yaml(values: Mapping[str, Any], path: Path) -> None:
    YAML().dump(dict(values), path)


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A recursive merge of mappings, in which `changes` override `base`."""
    merged = dict(base)
    for key, value in changes.items():
        both = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = merge(merged[key], value) if both else value
    return merged
