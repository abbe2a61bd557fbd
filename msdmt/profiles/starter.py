"""A designers' file to start from. One that designers have touched is never written over."""

import json
import re
from collections.abc import Iterator, Mapping
from hashlib import sha256
from pathlib import Path

from msdmt.profiles.choices import Choices
from msdmt.settings import Settings

_HEADER = """\
# The designers' choices. Edit this file and run the same command again: nothing is mined twice.
# Settle `patterns` and `clustering` first. They change the clusters, and so the ids to name.
"""
_SEAL = "# Unedited, this file is renewed on each run; edited, it is left alone. "


def starter(choices: Choices, hints: Mapping[str, Mapping[str, str]]) -> str:
    """The present choices. `hints` lists what can be named under a key, with a comment each."""
    body = "\n".join([_HEADER, *_lines(choices, hints, "")]) + "\n"
    return _sealed(body)


def edited_in(folder: Path) -> Path | None:
    """The designers' file there that was edited last."""
    ours = re.compile(r"designers(-\d+)?\.yaml")
    edited = [path for path in folder.glob("*") if ours.fullmatch(path.name) and is_edited(path)]
    return max(edited, key=lambda path: path.stat().st_mtime_ns, default=None)


def _sealed(body: str) -> str:
    return f"{_SEAL}{sha256(body.encode()).hexdigest()[:12]}\n{body}"


def is_edited(path: Path) -> bool:
    if not path.is_file():
        return False
    text = path.read_text("utf-8", errors="replace")
    return text != _sealed(text.partition("\n")[2])


def _lines(part: Settings, hints: Mapping[str, Mapping[str, str]], indent: str) -> Iterator[str]:
    for key, field in type(part).model_fields.items():
        value = getattr(part, key)
        if not indent and key != "format_version":
            yield ""
        if field.description:
            yield f"{indent}# {field.description}"
        if isinstance(value, Settings):
            yield f"{key}:"
            yield from _lines(value, hints, "  ")
        elif isinstance(value, dict):
            yield f"{key}:"
            for name, hint in hints.get(key, dict.fromkeys(value, "")).items():
                if hint:
                    yield f"  # {_text(hint)[1:-1]}"
                # YAML takes a key of over 1,024 characters only in its explicit form.
                entry = f"? {_text(name)}\n  " if len(_text(name)) > 1000 else _text(name)
                yield f"  {entry}: {_text(value.get(name))}"
        else:
            yield f"{indent}{key}: {_text(value)}"


def _text(value: object) -> str:
    """JSON is YAML, and keeps any name as text."""
    text = "" if value is None else json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)
