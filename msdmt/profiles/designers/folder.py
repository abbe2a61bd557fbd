"""Reusing an output folder without losing the designers' work in it."""

import os
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

from msdmt.errors import InputError
from msdmt.files import atomic_write, write_file
from msdmt.outputs.claim import Claim, files_in
from msdmt.outputs.owner import Owner
from msdmt.profiles.designers.choices import Choices
from msdmt.profiles.designers.template import designers_path, is_edited
from msdmt.profiles.saved import FILES, FOLDER, SavedProfiles, default_name

TEMPLATE = ".template.yaml"
_GRAPHS = ("graphs/profile-[0-9].gexf", "graphs/profile-[0-9][0-9].gexf")
_OPTIONAL = ("migration.csv", *_GRAPHS, "report.html")


def profiles_claim(out: Path, owner: Owner, saves: bool) -> Claim:
    """`saves` is whether new profiles are found, and so saved."""
    saved = [f"{FOLDER}/{name}" for name in FILES] if saves else []
    return Claim(out, [owner], ["profiles.csv", "patterns.csv", *saved, *_OPTIONAL])


def deliver_profiles(
    source: Path, claim: Claim, saved: SavedProfiles, choices: Choices, private: bool = False
) -> list[str]:
    """Copy the results to the claimed folder, and return notes for the designers.

    `private` is whether the report may name players.
    """
    notes = []
    with claim.delivery() as delivery:
        delivery.check()
        if (source / FOLDER).is_dir() and (kept := _keep_named(saved, claim.folder, choices)):
            notes.append(f"The clusters changed. The profiles that had names are kept in {kept}.")
        delivery.put(files_in(source), _OPTIONAL, ["report.html"] if private else [])
        path = designers_path(claim.folder, saved.ids)
        if (source / TEMPLATE).exists() and not is_edited(path):
            write_file(path, (source / TEMPLATE).read_bytes())
            if path.name != "designers.yaml":
                notes.append(
                    f"Your designers' file is untouched. To name the new clusters, edit {path}."
                )
    return notes


def _keep_named(saved: SavedProfiles, out: Path, choices: Choices) -> Path | None:
    """Copy saved profiles whose names would be lost to a new folder, and return it."""
    with suppress(InputError):
        old = SavedProfiles.load(out / FOLDER).named(choices).definition.clusters
        named = {c.id for number, c in enumerate(old) if c.name != default_name(number)}
        if lost := named.difference(saved.ids):
            first = f"{FOLDER}-{min(lost)}"
            names = (first if n == 1 else f"{first}-{n}" for n in count(1))
            kept = next(out / name for name in names if not os.path.lexists(out / name))
            with atomic_write(kept) as draft:
                draft.mkdir(mode=0o700)
                for name in FILES:
                    shutil.copy(out / FOLDER / name, draft)
            return kept
    return None
