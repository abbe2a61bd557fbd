"""Strict settings, read from YAML, with mistakes explained in a line each."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from msdmt.errors import InputError

CONFIGS = Path(__file__).parent.parent / "configs"


class Settings(BaseModel):
    """Base of everything that users write. A field's docstring is its help text."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
        model_title_generator=lambda model: model.__name__.removesuffix("Settings"),
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        valid = [field.alias or name for name, field in cls.model_fields.items()]
        for key in values if isinstance(values, Mapping) else ():
            if key not in valid and key not in cls.model_fields:
                close = get_close_matches(str(key), valid, n=1)
                hint = f"Did you mean {close[0]!r}?" if close else f"Use: {', '.join(valid)}."
                raise ValueError(f"unknown key {key!r}. {hint}")
        return values


S = TypeVar("S", bound=BaseModel)


def parse(model: type[S], values: Any, origin: object) -> S:
    """Validate `values`, blaming `origin` (usually a file) for what is wrong."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InputError("\n".join(f"{origin}: {line}" for line in explain(error))) from None


def explain(error: ValidationError) -> Iterator[str]:
    for problem in error.errors():
        place = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "missing":
            message = "this key is required. Add it."
        elif problem["type"].startswith("date_"):
            message = f"write a date as 2021-03-16, not {problem['input']!r}."
        elif problem["type"] != "value_error":
            message += f", not {problem['input']!r}."
        yield f"{place}: {message}" if place else message


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        values = YAML(typ="safe", pure=True).load(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        raise InputError(f"{path} is not valid YAML. Mend line {line}: {error.problem}.") from None
    except YAMLError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except ValueError as error:
        raise InputError(f"{path} holds a date that does not exist: {error}.") from None
    if not isinstance(values, dict | None):
        raise InputError(f"{path} must hold `key: value` lines.")
    return values or {}


def write_yaml(values: Mapping[str, Any], path: Path) -> None:
    YAML().dump(dict(values), path)


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, mapping by mapping."""
    merged = dict(base)
    for key, value in changes.items():
        both = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = merge(merged[key], value) if both else value
    return merged
