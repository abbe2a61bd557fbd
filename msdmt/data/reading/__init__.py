"""From a game's raw files, or data frames, to audited `Logs`."""

from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msdmt.data.days import as_date
from msdmt.data.game import Game
from msdmt.data.logs import Logs, shard_pool
from msdmt.data.reading.frames import describe_game
from msdmt.data.reading.shards import ShardWriter
from msdmt.data.reading.tables import Reader


def read_logs(
    game: Game | str | Path | None = None,
    until: date | str | None = None,
    folder: str | Path | None = None,
    **keys: Any,
) -> Logs:
    """Read, validate and audit a game's logs, from files or data frames.

    Args:
        game: The path of a game.yaml, or of its folder.
        until: Read only the game days before this date. Default: the last event's day.
        folder: Where to keep the tables. Default: a temporary one, removed with the result.
        **keys: Keys of game.yaml, in place of the file or laid over it. A table (`events`,
            `payments`, `portrait`, `aliases`, or one of `relations`) is a Polars or pandas frame,
            a path, or a dict of its keys with either as `path`. `player` and `time` name those
            columns in every table; another column's key applies to the first table that has it.

    Returns:
        The logs. Their `.notes` count every row that was left out, merged or changed.

    Raises:
        InputError: If a file cannot be read for certain, or the audit refuses the logs.

    Example:
        >>> logs = msdmt.read_logs("game.yaml", until="2021-03-16")
        >>> logs = msdmt.read_logs(events=frame, player="uid", time="ts", event="name")
    """
    owner = None if folder else TemporaryDirectory(prefix="msdmt-", ignore_cleanup_errors=True)
    home = Path(owner.name if owner else str(folder))
    home.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="runs-", dir=home) as scratch, shard_pool() as pool:
        described = describe_game(game, keys, Path(scratch))
        contents = ShardWriter(described, home, Path(scratch), pool).run(as_date(until))
    (home / "logs.json").write_text(contents.model_dump_json(), encoding="utf-8")
    return Logs(home, contents, owner)


def input_files(game: Game) -> list[Path]:
    """Every file that `read_logs` would open."""
    return sorted({path for key in game.tables for path in Reader(game, key).files})


def check_files(game: Game) -> None:
    """Quickly refuse a missing file or column."""
    for key in game.tables:
        Reader(game, key).check()
