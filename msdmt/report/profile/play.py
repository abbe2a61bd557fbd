"""Core loops, the routes into an activity, and ideal paths against real play."""

from msdmt.patterns.sequences import ARROW
from msdmt.profiles.analysis.paths import Funnel, Routes
from msdmt.profiles.analysis.summary import is_core_loop, main_loops
from msdmt.profiles.findings import ProfileFindings
from msdmt.report.numbers import MISSING, percent
from msdmt.report.page import Block, Section, Table, Text

MOST_LOOPS = 10


def play(findings: ProfileFindings) -> Section:
    blocks: list[Block] = [_loops(findings)]
    blocks += [_routes(findings, routes) for routes in findings.routes]
    if not findings.choices.routes_into:
        text = "That activity is an example. Choose yours under routes_into in the designers' file."
        blocks.append(Text(text=text, tone="aside"))
    for funnel in findings.funnels:
        blocks += [_funnel(funnel), _funnel_by_profile(findings, funnel)]
    if not findings.funnels:
        text = "To compare a path that you intend with real play, declare it under ideal_paths."
        blocks.append(Text(text=text, tone="aside"))
    return Section(title="Loops and paths", blocks=blocks)


def _loops(findings: ProfileFindings) -> Block:
    profiles, share = findings.profiles, findings.choices.graphs.edge_share
    if not findings.loops:
        return Text(text=f"No loop is made of moves that {percent(share)} of a profile share.")
    shown = main_loops(findings.loops, profiles, MOST_LOOPS)
    kinds = {lap: "core" if is_core_loop(lap, profiles, share) else "" for lap in shown}
    return Table(
        title="Loops, in laps per session",
        columns=["Loop", "Kind", *(profile.name for profile in profiles)],
        rows=[
            [ARROW.join(lap), kinds[lap], *(f"{n:.2f}" for n in findings.loops[lap])]
            for lap in shown
        ],
        labels=2,
        bold=[(row, 2 + int(findings.loops[lap].argmax())) for row, lap in enumerate(shown)],
        note="A lap comes back to where it began with nothing in between. A core loop is in the "
        "graph of every profile.",
    )


def _routes(findings: ProfileFindings, routes: Routes) -> Table:
    reached = zip(findings.profiles, routes.reached, strict=True)
    return Table(
        title=f"Routes into {routes.target}",
        columns=["What came just before", "Arrivals", "Share of arrivals", "Leads there"],
        rows=[
            [route, f"{n:,}", percent(n / routes.arrivals), percent(n / passes)]
            for n, passes, route in routes.routes.iter_rows()
        ],
        note="Leads there: of all the times that players took the route, how often this came next. "
        "Players who ever arrive: "
        + "; ".join(f"{percent(share)} of {profile.name}" for profile, share in reached)
        + ".",
    )


def _funnel(funnel: Funnel) -> Table:
    direct, eventual = funnel.direct.sum(axis=0), funnel.eventual.sum(axis=0)
    return Table(
        title=f"Ideal path: {funnel.name}",
        columns=["Step", "What players do instead", "Sessions", "Directly", "With detours"],
        rows=[
            [
                step,
                "; ".join(f"{other} {percent(share)}" for other, share in instead),
                f"{exact:,}",
                percent(exact / direct[0]),
                percent(loose / direct[0]),
            ]
            for step, instead, exact, loose in zip(
                funnel.steps, funnel.instead, direct, eventual, strict=True
            )
        ],
        labels=2,
        note="Of the sessions with the first step: those that get this far directly, and those "
        "that do with other steps in between.",
    )


def _funnel_by_profile(findings: ProfileFindings, funnel: Funnel) -> Table:
    rows = []
    for profile, direct, loose in zip(
        findings.profiles, funnel.direct, funnel.eventual, strict=True
    ):
        ends = [percent(n / direct[0]) if direct[0] else MISSING for n in (direct[-1], loose[-1])]
        rows.append([profile.name, percent(direct[0] / profile.sessions), *ends])
    return Table(
        title=f"{funnel.name}, by profile",
        columns=["Profile", "Sessions that start it", "Finish directly", "Finish with detours"],
        rows=rows,
    )
