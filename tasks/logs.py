"""The stage that reads and validates raw logs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

from msdmt.data.game import Game
from msdmt.data.reading import read_logs
from msdmt.files import digest_of
from tasks.stage import stage


def content_of(files: Sequence[Path]) -> list[tuple[Path, str]]:
    """Each of the user's files with a hash of it, so that a change redoes what depends on it."""
    with ThreadPoolExecutor() as threads:
        return list(zip(files, threads.map(digest_of, files), strict=True))


@stage()
def validated_logs(out: Path, game: Game, until: date | None, content: object) -> None:
    """`content` is there for the key alone."""
    read_logs(game, until, out)
