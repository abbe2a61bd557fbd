"""Reusing an output folder without losing the designers' work in it."""

import os
import re
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

from msdmt.errors import InputError
from msdmt.files import atomic_write, create_like
from msdmt.outputs.claim import Claim, files_in
from msdmt.outputs.owner import Owner
from msdmt.profiles.choices import Choices
from msdmt.profiles.saved import FILES, FOLDER, SavedProfiles, default_name
from msdmt.profiles.starter import edited_in, is_edited

STARTER = ".starter.yaml"
_OPTIONAL = ("migration.csv", "graphs/profile-[0-9].gexf", "graphs/profile-[0-9][0-9].gexf")


def profiles_claim(out: Path, owner: Owner, saves: bool) -> Claim:
    """`saves` is whether new profiles are found, and so saved."""
    saved = [f"{FOLDER}/{name}" for name in FILES] if saves else []
    return Claim(out, [owner], ["profiles.csv", "patterns.csv", *saved, *_OPTIONAL, "report.html"])


def deliver_profiles(source: Path, claim: Claim, choices: Choices, private: bool) -> list[str]:
    """Return what the designers should be told. `private` is whether the report is."""
    notes = []
    with claim.delivery() as delivery:
        delivery.check()
        if (source / FOLDER).is_dir() and (kept := _keep_named(source, claim.folder, choices)):
            notes.append(f"The clusters changed. The profiles that had names are kept in {kept}.")
        delivery.put(files_in(source), _OPTIONAL, ["report.html"] if private else [])
        starter = _place_starter(source / STARTER, claim.folder)
    if starter and starter.name != "designers.yaml":
        notes.append(
            f"Your designers' file is untouched. To name the new clusters, edit {starter}."
        )
    return notes


def _keep_named(source: Path, out: Path, choices: Choices) -> Path | None:
    """Copy saved profiles whose names would be lost to a new folder, and return it."""
    with suppress(InputError):
        old = SavedProfiles.load(out / FOLDER).named(choices).definition.clusters
        named = {c.id for number, c in enumerate(old) if c.name != default_name(number)}
        if lost := named - {c.id for c in SavedProfiles.load(source).definition.clusters}:
            first = f"{FOLDER}-{min(lost)}"
            names = (first if n == 1 else f"{first}-{n}" for n in count(1))
            kept = next(out / name for name in names if not os.path.lexists(out / name))
            with atomic_write(kept) as draft:
                draft.mkdir(mode=0o700)
                for name in FILES:
                    shutil.copy(out / FOLDER / name, draft)
            return kept
    return None


def _place_starter(starter: Path, out: Path) -> Path | None:
    """Copy it under the first name that holds no one's work, unless their file is up to date."""
    text = starter.read_bytes()
    ids = re.findall(rb'^  "(c[0-9a-f]{8})":', text, re.MULTILINE)
    if (edited := edited_in(out)) and all(each in edited.read_bytes() for each in ids):
        return None
    names = ("designers.yaml" if n == 1 else f"designers-{n}.yaml" for n in count(1))
    path = next(out / name for name in names if _is_free(out / name))
    with atomic_write(path) as draft, create_like(path, draft, private=False) as file:
        file.write(text)
    return path


def _is_free(path: Path) -> bool:
    return not (path.is_symlink() or path.is_dir() or is_edited(path))
