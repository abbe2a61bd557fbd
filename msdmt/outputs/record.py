"""A folder's record of the files that we wrote in it."""

from pathlib import Path

from pydantic import BaseModel

from msdmt.files import atomic_write
from msdmt.outputs.owner import RecordedOwner

RECORD = ".msdmt-outputs.json"


class Entry(BaseModel):
    digests: list[str]
    """Of its content. While it is being replaced, both the old and the new count."""
    games: list[RecordedOwner]


class FolderRecord(BaseModel):
    format_version: int = 1
    files: dict[str, Entry] = {}
    """By path, relative to the folder."""

    def save(self, folder: Path) -> None:
        files = dict(sorted(self.files.items()))
        with atomic_write(folder / RECORD) as draft:
            draft.write_text(FolderRecord(files=files).model_dump_json(indent=1), encoding="utf-8")
