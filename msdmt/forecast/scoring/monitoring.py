"""Each day's scores, kept until their label window ends and they can be judged."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from msdmt.data.labels import labels_at
from msdmt.data.logs import Logs
from msdmt.errors import InputError
from msdmt.forecast.predictions import PREDICTED

FOLDER = "history"
_MOST = 30


@dataclass(frozen=True)
class Judged:
    cutoff: date
    table: pl.DataFrame
    """Like `Predictions.test`."""


def keep(table: pl.DataFrame, logs: Logs, cutoff: date, out: Path) -> None:
    (out / FOLDER).mkdir(exist_ok=True)
    table.write_parquet(out / FOLDER / f"{cutoff}.parquet", metadata=_origin(logs))


def kept(out: Path) -> list[Path]:
    """Newest first."""
    return sorted((out / FOLDER).glob("[0-9][0-9][0-9][0-9]-??-??.parquet"), reverse=True)


def is_superseded(cutoff: date, out: Path) -> bool:
    """Whether the scores in `out` are of a later day."""
    for scan, name in ((pl.scan_parquet, "scores.parquet"), (pl.scan_csv, "scores.csv")):
        with suppress(OSError, pl.exceptions.PolarsError):
            days = scan(out / name, glob=False).select(pl.col("cutoff").cast(pl.String).first())
            return str(cutoff) < (days.collect().item() or "")
    return False


def due(files: Iterable[Path], logs: Logs) -> list[Path]:
    """The newest of the `kept` files whose outcome the logs hold."""
    first, last = str(logs.first_day), str(logs.until - timedelta(logs.game.windows.label))
    return [file for file in files if first < file.stem <= last][:_MOST]


def judge(files: Iterable[Path], logs: Logs) -> tuple[list[Judged], list[str]]:
    """The files that are `due`, beside what happened, and a note on each unusable one."""
    judged: list[Judged] = []
    notes = []
    for file in due(files, logs):
        try:
            cutoff = date.fromisoformat(file.stem)
            with file.open("rb") as opened:
                if not _origin(logs).items() <= pl.read_parquet_metadata(opened).items():
                    raise InputError("it is of another game, or of other windows.")
            scores = pl.read_parquet(file, glob=False).rename({"player_id": "player"})
            predicted = [name for name in PREDICTED if not scores[name].has_nulls()]
            table = labels_at(logs, cutoff).join(scores.select("player", *predicted), "player")
        except (OSError, ValueError, pl.exceptions.PolarsError) as error:
            notes.append(f"{FOLDER}/{file.name} is not judged: {error}")
            continue
        if len(table):
            judged.append(Judged(cutoff, table.sort("player")))
    return judged, notes


def _origin(logs: Logs) -> dict[str, str]:
    windows = logs.game.windows
    return {"game": logs.game.name, "windows": f"cohort {windows.cohort}, label {windows.label}"}
