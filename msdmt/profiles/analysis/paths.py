"""How players arrive at an activity, and how they follow a path that designers intend."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from msdmt.patterns.sequences import ARROW, Sequences, following, offsets
from msdmt.profiles.sessions import Sessions, split

START, END = "(session starts)", "(session ends)"
MOST_ROUTES = 8


@dataclass(frozen=True)
class Routes:
    target: str
    arrivals: int
    reached: np.ndarray
    """The share of each profile's players who ever arrive."""
    routes: pl.DataFrame
    """route (the two activities before), arrivals, passes (how often the route is taken at all)."""


@dataclass(frozen=True)
class Funnel:
    name: str
    steps: tuple[str, ...]
    direct: np.ndarray
    """[profiles, steps]: sessions that get this far with nothing in between."""
    eventual: np.ndarray
    """[profiles, steps]: sessions that get this far, detours allowed."""
    instead: list[list[tuple[str, float]]]
    """For each step: what replaces it most often, as a share of the times it was due."""


def example_target(sessions: Sessions) -> str:
    """The rarest activity that is not negligible, since a funnel usually ends in a rare one."""
    activities = sessions.activities([])
    counts = np.zeros(len(activities.names))
    for _, part in activities.parts():
        counts += np.bincount(part.steps, minlength=len(counts))
    return activities.names[np.where(counts >= counts.max() / 100, counts, np.inf).argmin()]


def routes_into(sessions: Sessions, profiles: np.ndarray, target: str) -> Routes:
    """Repeats of the target are one arrival."""
    wanted = sessions.matching(target)
    names, activity = np.unique([meaning[0] for meaning in sessions.meanings], return_inverse=True)
    reached, tallies = np.zeros(len(profiles), bool), []
    for rows, part in sessions.sequences.parts():
        depth = np.arange(len(part.steps)) - np.repeat(offsets(part.lengths)[:-1], part.lengths)
        hit, steps = wanted[part.steps], activity[part.steps]
        reached[rows][part.owners()[hit]] = True
        before = {f"back{n}": np.where(depth >= n, np.roll(steps, n), -1) for n in (2, 1)}
        # A route may also end the session, or it would seem to lead on more often than it does.
        last = offsets(part.lengths)[1:] - 1
        ending = {"back2": before["back1"][last], "back1": steps[last], "hit": last < 0}
        onward = pl.DataFrame(before | {"hit": hit}).filter((depth == 0) | ~np.roll(hit, 1))
        passes = pl.concat([onward, pl.DataFrame(ending).filter(~hit[last])])
        tallies.append(passes.group_by(*before).agg(arrivals=pl.col("hit").sum(), passes=pl.len()))
    tally = pl.concat(tallies).group_by("back2", "back1").sum().filter(pl.col("arrivals") > 0)
    top = tally.sort(-pl.col("arrivals").cast(pl.Int64), "back2", "back1").head(MOST_ROUTES)
    labels = [*names.tolist(), START]
    route = [
        ARROW.join([labels[a], labels[b]]) if b >= 0 else START
        for a, b in top.select("back2", "back1").iter_rows()
    ]
    return Routes(
        target,
        int(tally["arrivals"].sum()),
        np.bincount(profiles, reached) / np.bincount(profiles),
        top.select("arrivals", "passes", route=pl.Series(route)),
    )


def funnel_of(sessions: Sessions, profiles: np.ndarray, name: str, path: str) -> Funnel:
    steps = split(path)
    masks = [sessions.matching(step) for step in steps]
    names = [*sessions.sequences.names, END]
    direct, eventual = np.zeros((2, profiles.max() + 1, len(steps)), np.int64)
    taken = np.zeros((len(steps), len(names)), np.int64)
    for rows, part in sessions.sequences.parts():
        lasts, profile = part.lasts(), profiles[rows][part.owners()]
        ends = soonest = np.flatnonzero(masks[0][part.steps])
        for number, mask in enumerate(masks):
            if number:
                _, after = following(ends, lasts, 0)
                taken[number, :-1] += np.bincount(part.steps[after], minlength=len(mask))
                taken[number, -1] += len(ends) - len(after)
                ends, soonest = after[mask[part.steps[after]]], _next(part, soonest, mask)
            for counts, at in ((direct, ends), (eventual, soonest)):
                counts[:, number] += np.bincount(profile[np.unique(lasts[at])], None, len(counts))
    instead = []
    for mask, counts in zip(masks, taken, strict=True):
        others = counts * np.append(~mask, True)
        top = np.argsort(-others, kind="stable")[:3]
        instead.append([(names[i], float(counts[i] / counts.sum())) for i in top if others[i]])
    return Funnel(name, steps, direct, eventual, instead)


def _next(part: Sequences, after: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """For each position, the next step in its session that the mask allows, if there is one."""
    allowed = np.append(np.flatnonzero(mask[part.steps]), len(part.steps))
    found = allowed[np.searchsorted(allowed, after, side="right")]
    return found[found <= part.lasts()[after]]
