"""The stage that reads and validates raw logs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from hashlib import file_digest
from pathlib import Path

from msdmt.data.game import Game
from msdmt.data.reading import read_logs
from tasks.stage import stage


def content_of(files: Sequence[Path]) -> list[tuple[Path, str]]:
    """Each of the user's files with a hash of it, so that a change redoes what depends on it."""

    def hashed(path: Path) -> tuple[Path, str]:
        with path.open("rb") as file:
            return path, file_digest(file, "sha256").hexdigest()

    with ThreadPoolExecutor() as threads:
        return list(threads.map(hashed, files))


@stage()
def validated_logs(out: Path, game: Game, until: date | None, content: object) -> None:
    """`content` is there for the key alone."""
    read_logs(game, until, out)
