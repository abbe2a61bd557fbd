"""Recognising our files by their content, in a folder that has no record.

The first release kept none, and a copy may leave it behind. A table counts only beside a report,
a model, a history or saved profiles that say whose it is.
"""

import html
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import TypeVar

import polars as pl

from msdmt.files import digest_of
from msdmt.outputs.owner import RecordedOwner
from msdmt.outputs.record import Entry, FolderRecord
from msdmt.outputs.spreadsheet import write_csv
from msdmt.settings import read_yaml

T = TypeVar("T")
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, pl.exceptions.PolarsError)
_REPORT = re.compile(
    r"<!doctype html>\n.*?default-src 'none'; img-src data:.*?<title>"
    r"(?:Churn and payment: (?P<games>.+?)|Scores: (.+?) at [\d-]{10}"
    r"|(?:Check:|Training:|Player profiles of|Tuning \S+ on) (.+?))"
    r'</title>.*<p class="provenance.*</html>\s*',
    re.DOTALL,
)
_HEADERS = {
    "cohorts.csv": "game,cutoff,players,churners,payers,revenue,simulated",
    "lapsed.csv": "player_id,spend,last_active",
    "migration.csv": "before,after,players,[a-z_]+",
    "patterns.csv": "pattern,length,support,entropy,selected",
    "profiles.csv": "player_id,profile,sessions",
    "results.csv": "game,method,metric,mean,stderr,runs,simulated,table,sources,note",
    "trials.csv": "trial,state,validation_loss,.*simulated",
}
_SCORES = {"player_id", "churn_probability", "churn_reasons", "newcomer", "cutoff", "simulated"}
_SIMULATED = b"# Simulated by MSDMT."


def recognise(folder: Path) -> FolderRecord:
    found = dict(_matching(folder, "report.html", _games_of_report))
    found |= _matching(folder, "history/????-??-??.parquet", _games_of_history)
    found |= _matching(folder, "saved-profiles/profiles.json", _games_of_profiles)
    models = dict(_matching(folder, "model/model.json", _games_of_model))
    if games := sorted({game for names in (found | models).values() for game in names}):
        for pattern, is_ours in _BESIDE.items():
            found |= {name: games for name, _ in _matching(folder, pattern, is_ours)}
    found |= _matching(folder, "model.json", _games_of_model)
    if any(_matching(folder, "game.yaml", lambda path: _start(path).startswith(_SIMULATED))):
        found["game.yaml"] = []
        found |= {name: [] for name, _ in _matching(folder, "*/[0-9]*.parquet", _is_shard)}
    record = FolderRecord()
    for name, games in found.items():
        owners = [RecordedOwner(name=game) for game in games]
        record.files[name] = Entry(digests=[digest_of(folder / name)], games=owners)
    return record


def _matching(folder: Path, pattern: str, read: Callable[[Path], T]) -> Iterator[tuple[str, T]]:
    for path in folder.glob(pattern):
        with suppress(*_UNREADABLE):
            if path.is_file() and (found := read(path)):
                yield str(path.relative_to(folder)), found


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def _games_of_report(path: Path) -> list[str]:
    if b"default-src 'none'; img-src data:" not in _start(path):
        return []
    if not (match := _REPORT.fullmatch(path.read_text("utf-8"))):
        return []
    names = html.unescape(next(filter(None, match.groups())))
    return names.split(", ") if match["games"] else [names]


def _games_of_history(path: Path) -> list[str]:
    with path.open("rb") as file:
        about = pl.read_parquet_metadata(file)
    return [about["game"]] if "windows" in about else []


def _games_of_profiles(path: Path) -> list[str]:
    saved = json.loads(path.read_bytes())
    return [saved["game"]] if {"format_version", "axes", "clusters"} <= set(saved) else []


def _games_of_model(path: Path) -> list[str]:
    index = json.loads(path.read_bytes())
    card = path.with_name(f"card-{index['files']['card.json']}.json")
    return [json.loads(card.read_bytes())["game"]]


def _has_our_header(path: Path) -> bool:
    return bool(re.match(f"{_HEADERS[path.name]}\n".encode(), _start(path)))


def _is_scores(path: Path) -> bool:
    """Scores were written to three files, so a copy that differs has been changed."""
    if path.suffix == ".csv":
        table = pl.read_csv(path, glob=False, infer_schema=False)
    else:
        table = pl.read_parquet(path, glob=False)
    if not set(table.columns) >= _SCORES or table.is_empty():
        return False
    copies = [path.parent / f"history/{table['cutoff'][0]}.parquet", path.with_suffix(".parquet")]
    if not (original := next((copy for copy in copies if copy.exists()), None)):
        return True
    if path.suffix != ".csv":
        return table.equals(pl.read_parquet(original, glob=False))
    write_csv(pl.read_parquet(original, glob=False), text := BytesIO())
    written, found = (
        pl.read_csv(each, infer_schema_length=None) for each in (text.getvalue(), path.read_bytes())
    )
    return found.equals(written)


def _is_best(path: Path) -> bool:
    tuned = _has_our_header(path.with_name("trials.csv")) and b"#" not in path.read_bytes()
    return tuned and {"network", "training"} < set(read_yaml(path))


def _is_shard(path: Path) -> bool:
    """A simulated server's ids start with its number."""
    ids = pl.scan_parquet(path, glob=False).select(pl.col("^(player|source)$").first()).collect()
    first = ids.item()
    return first is None or first // 1_000_000 == int(path.stem) + 1


_BESIDE: dict[str, Callable[[Path], bool]] = {
    **dict.fromkeys(_HEADERS, _has_our_header),
    "scores.csv": _is_scores,
    "scores.parquet": _is_scores,
    "best.yaml": _is_best,
    "graphs/profile-*.gexf": lambda path: b"<creator>NetworkX" in _start(path),
    "saved-profiles/members.json": lambda path: _start(path).startswith(b'{"player": ['),
}
