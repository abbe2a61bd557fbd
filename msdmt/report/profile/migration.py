"""The migration table and chart."""

from collections import defaultdict

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from msdmt.profiles.analysis.migration import ABSENT, NEW, Migration
from msdmt.profiles.sessions import REGULAR_SESSIONS
from msdmt.report.charts import COLOURS, chart, short
from msdmt.report.numbers import percent
from msdmt.report.page import Block, Section, Table, Text
from msdmt.report.profile.words import days

MOST_MOVES = 8
Moves = dict[tuple[str, str], int]


def migration_section(migration: Migration | None, applied: bool) -> Section:
    if migration is None:
        return Section(title="Migration", blocks=[Text(text="Unavailable: the period is one day.")])
    table = migration.table
    players = {(a, b): n for a, b, n, _ in table.iter_rows()}
    sources = table["before"].unique(maintain_order=True).to_list()
    targets = [name or ABSENT for name in migration.moves["after"].unique().sort(nulls_last=True)]
    what = "the saved profiles' period and this one" if applied else "the two halves of the period"
    blocks: list[Block] = [
        Text(
            text=f"Players are placed in the same profiles twice, in {what}: "
            f"{days(*migration.earlier)} and {days(*migration.later)}."
        )
    ]
    if migration.later[0] < migration.earlier[1]:
        text = "The second period does not start after the first, so this is not movement in time."
        blocks.append(Text(text=f"{text} Set `from` to a later day.", tone="warning"))
    blocks += [
        _ribbons(migration, players, sources, targets),
        Table(
            title="Players, from the profile on the left to the one at the top",
            columns=["From", *targets],
            rows=[[a, *(f"{players.get((a, b), 0):,}" for b in targets)] for a in sources],
            bold=[(i, 1 + targets.index(a)) for i, a in enumerate(sources) if a in targets],
            main=applied,
        ),
    ]
    if len(net := migration.net_moves()):
        blocks.append(_main_moves(net.head(MOST_MOVES)))
    return Section(title="Migration", blocks=blocks)


def _main_moves(moves: pl.DataFrame) -> Table:
    return Table(
        title=f"The main moves, among players with {REGULAR_SESSIONS} or more sessions in both",
        columns=["From", "To", "Players", "Share of the first", "The other way", "Net"],
        rows=[
            [a, b, f"{there:,}", percent(share), f"{back:,}", f"{net:+,}"]
            for a, b, there, share, back, net in moves.iter_rows()
        ],
        labels=2,
        note="Players near a border, or with few sessions, cross it by chance in both directions. "
        "The net figure is the better sign of real movement.",
    )


@chart
def _ribbons(
    migration: Migration, players: Moves, sources: list[str], targets: list[str]
) -> tuple[Figure, str]:
    figure = Figure(figsize=(9, 2.5 + 0.35 * max(len(sources), len(targets))))
    axes = figure.subplots()
    names = [name for name in dict.fromkeys([*sources, *targets]) if name not in (NEW, ABSENT)]
    colours = defaultdict(lambda: "#c5ccd4", zip(names, COLOURS * len(names), strict=False))
    left, right = (
        _bars(axes, players, side, each, colours) for side, each in enumerate((sources, targets))
    )
    x = np.linspace(0, 1, 40)
    for (a, b), count in players.items():
        top = left[a] + (right[b] - left[a]) * (3 * x**2 - 2 * x**3)
        axes.fill_between(
            x, top, top + count, color=colours[a], alpha=0.2 if a == b else 0.55, lw=0
        )
        left[a] += count
        right[b] += count
    axes.set_xticks([0, 1], [days(*migration.earlier), days(*migration.later)])
    axes.set(xlim=(-0.45, 1.45), yticks=[])
    axes.invert_yaxis()
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return (
        figure,
        "Each ribbon is as wide as its number of players. Pale ones stayed where they were.",
    )


def _bars(
    axes: Axes, players: Moves, side: int, names: list[str], colours: dict[str, str]
) -> dict[str, float]:
    """Draw one period's profiles, and return where each starts."""
    tops, top = {}, 0.0
    for name in names:
        size = sum(count for move, count in players.items() if move[side] == name)
        outward = 2 * side - 1
        axes.bar(side + 0.012 * outward, size, 0.024, top, color=colours[name])
        text, align = f"{short(name, 22)}: {size:,}", ("right", "left")[side]
        axes.text(side + 0.035 * outward, top + size / 2, text, ha=align, va="center")
        tops[name] = top
        top += size + 0.045 * sum(players.values())
    return tops
