"""The check report on behaviour: days played, typical events and event strips, by group."""

import numpy as np
import polars as pl
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from msdmt.eda.analysis import Cohort, typical_events
from msdmt.report.charts import BLUE, GREEN, GROUP_COLOURS, PALE, RED, chart, short
from msdmt.report.page import Block, Text

STRIP_PLAYERS, STRIP_EVENTS = 20, 200
_FAINT = "#e9edf2"
_SHADES = [
    (RED, "#7f2704", "#fdae3b"),
    (BLUE, "#08306b", "#8cc4ea"),
    (GREEN, "#00441b", "#8fdc8a"),
]


def behaviour_blocks(cohort: Cohort) -> list[Block]:
    groups = {name: group for name, group in cohort.groups.items() if group.any()}
    if len(cohort.snapshot.event_names) < 2 or len(groups) < 2:
        why = "Events cannot be compared: that needs two types of event and two groups of players."
        return [_days_played(cohort, groups), Text(text=why)]
    tops = {name: cohort.top_events(group, 5) for name, group in groups.items()}
    return [_days_played(cohort, groups), _top_events(cohort, tops), _strips(cohort, tops)]


def _colour(cohort: Cohort, group: str) -> str:
    return GROUP_COLOURS[list(cohort.groups).index(group)]


@chart
def _days_played(cohort: Cohort, groups: dict[str, np.ndarray]) -> tuple[Figure, str]:
    played = cohort.snapshot.day_lengths > 0
    figure = Figure(figsize=(9, 2.6))
    axes, days = figure.subplots(), np.arange(-played.shape[1], 0)
    for name, group in groups.items():
        marker = "o" if len(days) < 30 else ""
        axes.plot(
            days, played[group].mean(axis=0), marker=marker, color=_colour(cohort, name), label=name
        )
    axes.set(xlabel="Days from the cutoff", ylabel="Share who played", ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside right center")
    return figure, (
        "How many of each group played on each observed day. Playing in the last "
        f"{cohort.logs.game.windows.cohort} days is what puts a player in the cohort."
    )


@chart
def _top_events(cohort: Cohort, tops: dict[str, pl.DataFrame]) -> tuple[Figure, str]:
    most = max(1, *map(len, tops.values()))
    figure = Figure(figsize=(11, 1.2 + 0.35 * most))
    for axes, (name, top) in zip(figure.subplots(1, len(tops)), tops.items(), strict=True):
        rows = np.arange(len(top))
        axes.barh(rows - 0.18, top["inside"], 0.36, color=_colour(cohort, name))
        axes.barh(rows + 0.18, top["outside"], 0.36, color=PALE)
        axes.set_yticks(rows, [short(event, 24) for event in top["event"]])
        axes.set(title=name, ylim=(most - 0.5, -0.5), xlabel="Share of a player's events")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.locator_params(axis="x", nbins=4)
    return figure, "The events most typical of each group, against everybody else in grey."


@chart
def _strips(cohort: Cohort, tops: dict[str, pl.DataFrame]) -> tuple[Figure, str]:
    shades: dict[str, str] = {}
    for name, top in tops.items():
        family = _SHADES[list(cohort.groups).index(name)]
        fresh = [event for event in typical_events(top) if event not in shades]
        shades |= dict(zip(fresh, family, strict=False))
    names, marked, palette = cohort.snapshot.event_names, list(shades), list(shades.values())
    codes = np.zeros(len(names))
    codes[[names.index(event) for event in marked]] = np.arange(1, len(marked) + 1)
    rng, lengths = np.random.default_rng(0), cohort.snapshot.day_lengths.sum(axis=1)
    width = int(np.clip(np.quantile(lengths, 0.75), 5, STRIP_EVENTS))
    colours = ListedColormap([_FAINT, *palette])
    figure = Figure(figsize=(11, 1.5 * len(tops) + 0.9))
    for axes, name in zip(figure.subplots(len(tops), sharex=True), tops, strict=True):
        players = rng.permutation(np.flatnonzero(cohort.groups[name]))[:STRIP_PLAYERS]
        strips = np.full((STRIP_PLAYERS, width), np.nan)
        for strip, player in zip(strips, players[np.argsort(lengths[players])], strict=False):
            last = cohort.sequences[player][-width:]
            strip[width - len(last) :] = codes[last]
        box = (-width, 0, 0, STRIP_PLAYERS)
        axes.imshow(
            strips,
            colours,
            vmin=-0.5,
            vmax=colours.N - 0.5,
            aspect="auto",
            extent=box,
            interpolation="nearest",
        )
        axes.hlines(range(1, STRIP_PLAYERS), -width, 0, "white", linewidth=0.7)
        axes.set(ylabel=name, yticks=[])
    axes.set_xlabel("Events before the cutoff")
    legend = [Patch(color=palette[n], label=short(event, 24)) for n, event in enumerate(marked)]
    if len(marked) < len(names):
        legend.append(Patch(color=_FAINT, label="any other"))
    figure.legend(handles=legend, loc="outside right center")
    return figure, (
        f"The last {width} events of up to {STRIP_PLAYERS} players drawn at random from each "
        "group, a strip each. Events that a group does a fifth more often take its colours."
    )
