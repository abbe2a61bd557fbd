"""CPU seconds to read the same events from each format: `python -m tests.benchmarks.formats`."""

import gzip
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from msdmt.data.game import Game
from msdmt.data.reading import check_files, read_logs

ROWS, DAYS = 3_000_000, 150


def made_up_events() -> pl.DataFrame:
    rng = np.random.default_rng(0)
    seconds = 1_704_067_200 + np.sort(rng.integers(DAYS * 86_400, size=ROWS))
    rows = {"uid": rng.integers(50_000, size=ROWS), "ts": seconds}
    return pl.DataFrame(rows | {"name": rng.integers(40, size=ROWS)}).with_columns(
        uid=pl.format("p{}", "uid"), ts=pl.from_epoch("ts"), name=pl.format("event_{}", "name")
    )


def daily_files(events: pl.DataFrame, folder: Path) -> None:
    folder.mkdir()
    for (day,), rows in events.group_by(pl.col("ts").dt.date()):
        rows.write_csv(folder / f"{day}.csv")


FORMS = {
    "Parquet": pl.DataFrame.write_parquet,
    "CSV": pl.DataFrame.write_csv,
    "CSV, every cell quoted": lambda rows, path: rows.write_csv(path, quote_style="always"),
    "CSV, day first": lambda rows, path: rows.write_csv(path, datetime_format="%d.%m.%Y %T"),
    "CSV, many offsets": lambda rows, path: rows.with_columns(
        ts=pl.format("{}+0{}:00", pl.col("ts").dt.strftime("%FT%T"), pl.int_range(pl.len()) % 10)
    ).write_csv(path),
    "CSV, gzipped": lambda rows, path: path.write_bytes(
        gzip.compress(rows.write_csv().encode(), 1)
    ),
    f"CSV, {DAYS} files": daily_files,
    "JSON Lines": pl.DataFrame.write_ndjson,
}


def cpu_seconds(work, game: Game) -> float:
    start = time.process_time()
    work(game)
    return time.process_time() - start


if __name__ == "__main__":
    events = made_up_events()
    print(f"{ROWS:,} events, best of 2\n\n| Form | Check | Read |\n|---|---|---|")
    for form in sys.argv[1:] or FORMS:
        with TemporaryDirectory() as folder:
            FORMS[form](events, path := Path(folder, "events"))
            game = Game(events={"path": str(path), "player": "uid", "time": "ts", "event": "name"})
            best = [min(cpu_seconds(w, game) for _ in range(2)) for w in (check_files, read_logs)]
            print(f"| {form} | {best[0]:.2f} | {best[1]:.2f} |", flush=True)
