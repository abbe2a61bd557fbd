"""The template of the designers' file. A file that designers have edited is never replaced."""

import re
from collections.abc import Mapping
from hashlib import sha256
from io import StringIO
from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString as Quoted

from msdmt.profiles.designers.choices import Choices
from msdmt.settings import Settings

_HEADER = """\
# The designers' choices. Edit this file and run the same command again: nothing is mined twice.
# Settle `patterns` and `clustering` first. They change the clusters, and so the ids to name.

"""
_CHECKSUM_LINE = "# Unedited, this file is renewed on each run; edited, it is left alone. "
Hints = Mapping[str, Mapping[str, str]]


def template(choices: Choices, hints: Hints) -> str:
    """The current choices as YAML. `hints` lists what a key can name, with a comment for each."""
    yaml, text = YAML(), StringIO()
    yaml.width = 1_000_000
    yaml.dump(_commented(choices, hints, indent=0), text)
    # With a space after each blank key, a value typed at the end of the line is valid.
    return _with_checksum(_HEADER + text.getvalue().replace(":\n", ": \n"))


def edited_in(folder: Path) -> Path | None:
    """The designers' file there that was edited last."""
    ours = re.compile(r"designers(-\d+)?\.yaml")
    edited = [path for path in folder.glob("*") if ours.fullmatch(path.name) and is_edited(path)]
    return max(edited, key=lambda path: path.stat().st_mtime_ns, default=None)


def designers_path(folder: Path, ids: list[str]) -> Path:
    """The file to name these clusters in: the edited one if it lists them, or else a template."""
    if (edited := edited_in(folder)) and all(each.encode() in edited.read_bytes() for each in ids):
        return edited
    paths = (folder / ("designers.yaml" if n == 1 else f"designers-{n}.yaml") for n in count(1))
    return next(p for p in paths if not (p.is_symlink() or p.is_dir() or is_edited(p)))


def is_edited(path: Path) -> bool:
    if not path.is_file():
        return False
    text = path.read_text("utf-8", errors="replace")
    return text != _with_checksum(text.partition("\n")[2])


def _with_checksum(body: str) -> str:
    return f"{_CHECKSUM_LINE}{sha256(body.encode()).hexdigest()[:12]}\n{body}"


def _commented(settings: Settings, hints: Hints, indent: int) -> CommentedMap:
    """The settings, each under its help text."""
    section = CommentedMap()
    for key, field in type(settings).model_fields.items():
        value: Any = getattr(settings, key)
        if isinstance(value, Settings):
            value = _commented(value, hints, indent + 2)
        elif isinstance(value, dict):
            value = _names(value, hints.get(key, dict.fromkeys(value, ""))) or None
        elif isinstance(value, list):
            value = CommentedSeq(map(Quoted, value))
            value.fa.set_flow_style()
        if section and not indent:
            section.yaml_set_comment_before_after_key(key, "\n")
        section[key] = value
        section.yaml_set_comment_before_after_key(key, field.description, indent)
    return section


def _names(names: Mapping[str, str], hints: Mapping[str, str]) -> CommentedMap:
    section = CommentedMap((Quoted(k), Quoted(names[k]) if k in names else None) for k in hints)
    for key, hint in hints.items():
        comment = "".join(c if c.isprintable() else " " for c in hint)
        section.yaml_set_comment_before_after_key(key, comment or None, indent=2)
    return section
