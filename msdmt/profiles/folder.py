"""Reusing an output folder without losing the designers' work in it."""

import re
from contextlib import suppress
from itertools import count
from pathlib import Path

from msdmt.errors import InputError
from msdmt.files import aside, remove
from msdmt.profiles.choices import Choices
from msdmt.profiles.saved import FOLDER, Definition, SavedProfiles, default_name
from msdmt.profiles.starter import edited_in, is_edited

STARTER = ".starter.yaml"


def make_room(out: Path, new: Definition | None, choices: Choices) -> Path | None:
    """Clear the last run's optional files. Return where its saved profiles went, if named.

    `new` are the profiles about to be saved there, if any are.
    """
    out.mkdir(parents=True, exist_ok=True)
    for path in [out / "migration.csv", *out.glob("graphs/profile-*.gexf")]:
        if re.fullmatch(r"migration|profile-\d+", path.stem):
            path.unlink(missing_ok=True)
    if new and (out / FOLDER).is_dir():
        with suppress(InputError):
            old = SavedProfiles.load(out / FOLDER).named(choices).definition.clusters
            named = {c.id for number, c in enumerate(old) if c.name != default_name(number)}
            if lost := named - {cluster.id for cluster in new.clusters}:
                kept = out / f"{FOLDER}-{min(lost)}"
                remove(kept)
                return (out / FOLDER).rename(kept)
    return None


def place_starter(starter: Path, out: Path) -> Path | None:
    """Copy it under the first name that holds no one's work, unless their file is up to date."""
    text = starter.read_bytes()
    ids = re.findall(rb'^  "(c[0-9a-f]{8})":', text, re.MULTILINE)
    if (edited := edited_in(out)) and all(each in edited.read_bytes() for each in ids):
        return None
    names = ("designers.yaml" if n == 1 else f"designers-{n}.yaml" for n in count(1))
    path = next(out / name for name in names if not is_edited(out / name))
    with aside(path) as draft:
        draft.write_bytes(text)
    return path
