"""Small logs whose sessions and play styles are known."""

from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from msdmt.data.game import Game
from msdmt.data.reading import read_logs
from msdmt.profiles.pipeline import profile
from msdmt.profiles.settings import ProfileSettings

START = datetime(2024, 1, 1)
COMMON = [["hub", "bag"], ["quest"], ["map"], ["chat"], ["shop"]]
STYLES = {"casual": None, "raider": ["raid", "loot"], "crafter": ["mine", "forge"]}


def day(number):
    return START.date() + timedelta(number)


def logs_from(rows, columns=(), payments=None, until=None, **declared):
    """Rows are (player, minutes, event, *columns); payments are (player, minutes, amount)."""
    with TemporaryDirectory() as folder:

        def table(name, rows, columns):
            frame = pl.DataFrame(
                rows, ["player", "time", *columns], orient="row", infer_schema_length=None
            )
            times = [name for name in ("time", "end") if name in frame.columns]
            frame = frame.with_columns(**{t: START + pl.duration(minutes=t) for t in times})
            frame.write_parquet(Path(folder, name))
            return {"path": str(Path(folder, name)), "player": "player", "time": "time"}

        events = table("events.parquet", rows, ["event", *columns]) | {"event": "event"} | declared
        last = day(max(row[1] for row in rows) // 1440 + 1)
        game = {"events": events, "until": until or last}
        if payments:
            paid = table("paid.parquet", payments, ["amount"])
            game["payments"] = paid | {"amount": "amount", "since": day(0), "until": game["until"]}
        return read_logs(Game.model_validate(game))


def rows_of(players):
    """`players` maps each id to its sessions, which fall on consecutive days."""
    return [
        (player, 1440 * number + minute, step)
        for player, sessions in players.items()
        for number, session in enumerate(sessions)
        for minute, step in enumerate(session)
    ]


def session(rng, style, routines=6):
    own = STYLES[style]
    picks = [
        own if own and rng.random() < 0.5 else COMMON[rng.integers(5)] for _ in range(routines)
    ]
    return [step for routine in picks for step in routine]


def style_of(player, late=False):
    """Half are casual. From day 10 on, a fifth of those raid."""
    number = int(player)
    if late and number % 10 == 0:
        return "raider"
    return (["casual"] * 5 + ["raider"] * 3 + ["crafter"] * 2)[number % 10]


@cache
def styled_rows(players=200, days=20):
    rng = np.random.default_rng(0)
    return rows_of(
        {
            str(n): [session(rng, style_of(n, late=d >= 10)) for d in range(days)]
            for n in range(players)
        }
    )


@cache
def styled_logs():
    return logs_from(styled_rows())


@cache
def early():
    """The profiles of the first ten days."""
    return profile(styled_logs(), ProfileSettings(to=day(9)))


def spelled(sessions):
    """Each player's sessions as lists of names."""
    steps = iter(sessions.sequences.names[step] for step in sessions.sequences.steps)
    each = iter([next(steps) for _ in range(length)] for length in sessions.sequences.lengths)
    held = zip(sessions.players, sessions.sequences.n_sequences, strict=True)
    return {player: [next(each) for _ in range(count)] for player, count in held}
