"""Small games for tests: files in, `Logs` out."""

from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import polars as pl

from msdmt.data.reading import read_logs
from msdmt.settings import merge, write_yaml

EVENTS = {"path": "events*", "player": "uid", "time": "ts"}
PAYMENTS = {"path": "pay*", "player": "uid", "time": "ts", "amount": "price"}
PORTRAIT = {"path": "daily*", "player": "uid", "day": "ds"}
FRIENDS = {"path": "friends*", "source": "a", "target": "b", "time": "ts"}
GUILDS = {"path": "guilds*", "player": "uid", "group": "guild", "time": "ts"}
FULL = {
    "events": {"event": "name"},
    "payments": PAYMENTS,
    "portrait": PORTRAIT,
    "relations": {"friend": FRIENDS, "guild": GUILDS},
}


def day(number):
    """Day 1 is 2021-03-01."""
    return date(2021, 3, 1) + timedelta(number - 1)


def at(number, hours=12.0):
    return datetime(2021, 3, 1, tzinfo=UTC) + timedelta(number - 1, hours=hours)


def table(columns, *rows):
    return pl.DataFrame(list(rows), columns.split(), orient="row", infer_schema_length=None)


def steady(players="abc", days=21):
    """Everybody plays once on every day."""
    return table("uid ts", *[(p, at(n)) for p in players for n in range(1, days + 1)])


def write_game(folder, files, **game):
    """Write text, bytes or frames (as Parquet) and a game.yaml into a new folder in `folder`."""
    folder = Path(mkdtemp(dir=folder))
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pl.DataFrame):
            content.write_parquet(folder / name)
        else:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    write_yaml(merge({"events": EVENTS}, game), folder / "game.yaml")
    return folder / "game.yaml"


def read(folder, files, **game):
    return read_logs(write_game(folder, files, **game))


def events_of(logs):
    return pl.concat(logs.shards).collect()


def noted(lines, *words):
    return any(all(word in line for word in words) for line in lines)


def random_tables(seed, players=40, days=21, rows=1500):
    """Every source of `FULL`, with many equal timestamps and players who stop."""
    rng = np.random.default_rng(seed)
    last = rng.integers(8, 2 * days, players).clip(max=days)

    def some(count):
        who = rng.integers(players, size=count)
        hours = rng.integers(0, 6 * last[who]) * 4
        return {"uid": [f"p{n}" for n in who], "ts": [at(1, int(hour)) for hour in hours]}

    daily = pl.DataFrame(some(600)).select("uid", ds=pl.col("ts").dt.date())
    daily = daily.unique(maintain_order=True)
    friends = some(60)
    return {
        "events": pl.DataFrame(some(rows) | {"name": rng.choice(list("wxyz"), rows)}),
        "pay": pl.DataFrame(some(200) | {"price": rng.choice([0.99, 4.99, 0.1, -0.99], 200)}),
        "daily": daily.with_columns(
            level=rng.integers(1, 50, len(daily)), os=rng.choice(["ios", "pc"], len(daily))
        ),
        "friends": pl.DataFrame({"a": friends["uid"], "b": some(60)["uid"], "ts": friends["ts"]}),
        "guilds": pl.DataFrame(some(30) | {"guild": rng.integers(4, size=30)}),
    }


def assert_same(first, second):
    """Two snapshots are equal in every part."""
    for key in ("players", "features", "event_names"):
        assert getattr(first, key) == getattr(second, key)
    for key in ("portrait", "events", "day_lengths"):
        np.testing.assert_array_equal(getattr(first, key), getattr(second, key), strict=True)
    assert list(first.graphs) == list(second.graphs)
    for name, graph in first.graphs.items():
        assert (graph != second.graphs[name]).nnz == 0
