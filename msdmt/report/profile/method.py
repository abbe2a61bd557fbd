"""How the profiles were found, and how far to trust them."""

from matplotlib.figure import Figure

from msdmt.patterns.mining import threshold
from msdmt.patterns.sequences import ARROW
from msdmt.profiles.clustering.algorithms import HDBSCAN_SHARE, Solution, closest
from msdmt.profiles.designers.choices import Method
from msdmt.profiles.findings import ProfileFindings
from msdmt.profiles.fitting import Diagnostics
from msdmt.report.charts import chart
from msdmt.report.numbers import percent
from msdmt.report.page import Block, Bullets, Section, Table, reading_notes
from msdmt.report.profile.words import label, spell

METHODS: dict[Method, str] = {"ward": "Ward", "kmeans": "k-means", "hdbscan": "HDBSCAN"}


def method(findings: ProfileFindings) -> Section:
    diagnostics = findings.diagnostics
    lines = [*_mining(findings), *_clustering(findings)]
    read = [note for note in findings.logs.notes if not note.startswith(("relations", "portrait"))]
    blocks: list[Block] = [Bullets(lines=[*lines, *findings.sessions.notes])]
    blocks += reading_notes(read)
    if diagnostics and diagnostics.checks:
        blocks.append(_checks(diagnostics))
    if diagnostics and diagnostics.solutions:
        blocks += [_elbows(diagnostics), _methods(diagnostics)]
    if diagnostics and diagnostics.candidates:
        blocks.append(_candidates(findings, diagnostics))
    return Section(title="How the profiles were found", blocks=blocks)


def _mining(findings: ProfileFindings) -> list[str]:
    sequences, events = findings.sessions.sequences, findings.logs.game.events
    mining, minutes = findings.period.mining, findings.period.activities.session_gap
    ends = (
        f"the {events.session!r} column changes"
        if events.session
        else f"{minutes:g} idle minutes pass"
    )
    longest = f"to {mining.max_length}" if mining.max_length else "or more"
    between = f"up to {mining.gap} others" if mining.gap else "nothing"
    return [
        f"The period has {len(sequences.steps):,} steps of {len(sequences.names):,} kinds. A "
        f"session ends when {ends}{' or the character changes' if events.character else ''}.",
        f"{len(findings.patterns):,} patterns are frequent, counted exactly: each is in at least "
        f"{threshold(mining.min_support, len(sequences.lengths)):,} sessions "
        f"({mining.min_support * 100:g}%). They have {mining.min_length} {longest} "
        f"steps, with {between} in between.",
    ]


def _clustering(findings: ProfileFindings) -> list[str]:
    diagnostics, everyone = findings.diagnostics, len(findings.players)
    if diagnostics is None:
        return ["The saved patterns, scaling and centres were applied as they are, with no refit."]
    if not diagnostics.chosen:
        return []
    least, asked = findings.sessions.regular_sessions(), findings.choices.clustering.k
    regulars = int(findings.sessions.regulars().sum())
    sample = f"a random {diagnostics.sampled:,} of the" if diagnostics.sampled < regulars else "all"
    why = f"{asked} were asked for" if asked else "the elbow of the plot below"
    if diagnostics.chosen.method == "hdbscan":
        why = "it finds that number itself"
    return [
        "Each player is described by how often per session they show each selected pattern, on a "
        "log scale. Where players have several sessions, differences that last from session to "
        "session count for more than those that do not.",
        f"{METHODS[diagnostics.chosen.method]} made {diagnostics.chosen.k} clusters ({why}) of "
        f"{sample} {regulars:,} players with {least} or more sessions. Then each of the "
        f"{everyone:,} players went to the nearest cluster's centre. Those with few sessions are "
        "placed less reliably.",
    ]


def _checks(diagnostics: Diagnostics) -> Table:
    return Table(
        title="Cluster validity",
        columns=["Check", "What it measures", "Result", "Weak below"],
        rows=[
            [
                check.name.capitalize(),
                check.measures,
                "needs several sessions each" if check.value is None else f"{check.value:.2f}",
                f"{check.threshold:.2f}",
            ]
            for check in diagnostics.checks
        ],
        labels=2,
        bold=[(row, 2) for row, check in enumerate(diagnostics.checks) if check.weakness],
    )


@chart
def _elbows(diagnostics: Diagnostics) -> tuple[Figure, str]:
    figure = Figure(figsize=(10.5, 2.9))
    titles = {
        "unexplained": "Variance left within clusters (elbow)",
        "separation": "Separation",
        "stability": "Stability under resampling",
    }
    for axes, (key, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
        for (name, shown), marker in zip(METHODS.items(), "osD", strict=True):
            own = [solution for solution in diagnostics.solutions if solution.method == name]
            values = [getattr(solution, key) for solution in own]
            legend = shown if own else None
            axes.plot([solution.k for solution in own], values, marker=marker, ms=4, label=legend)
        if chosen := diagnostics.chosen:
            axes.scatter(chosen.k, getattr(chosen, key), 170, "none", ec="black")
        axes.set(title=title, xlabel="Clusters", ylim=(0, 1.05))
        axes.locator_params("x", integer=True)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    return figure, (
        "Each method at each number of clusters; the one used is circled. Look for where the "
        "first curve flattens while the other two are still high."
    )


def _methods(diagnostics: Diagnostics) -> Table:
    def row(solution: Solution) -> list[str]:
        shares = [percent(solution.largest), percent(solution.unassigned)]
        return [str(solution.k), *shares, f"{solution.separation:.2f}", f"{solution.stability:.2f}"]

    k, rows = diagnostics.chosen.k if diagnostics.chosen else 2, []
    for name, shown in METHODS.items():
        near = closest(diagnostics.solutions, name, k)
        rows.append([shown, *(row(near) if near else ["none found", "", "", "", ""])])
    return Table(
        title="The three methods",
        columns=["Method", "Clusters", "Largest", "Unassigned", "Separation", "Stability"],
        rows=rows,
        note=f"HDBSCAN only accepts clusters of {HDBSCAN_SHARE:.0%} of the players or more.",
    )


def _candidates(findings: ProfileFindings, diagnostics: Diagnostics) -> Table:
    frequent = {row[0]: row[2:4] for row in findings.patterns.iter_rows()}
    rows = []
    for candidate in diagnostics.candidates:
        found = frequent.get(ARROW.join(candidate.pattern))
        figures = [f"{found[0]:,}", f"{found[1]:.2f}"] if found else ["not frequent", ""]
        why = f"{candidate.why} {spell(candidate.twin)}".strip()
        rows.append([label(findings, candidate.pattern), why, *figures])
    return Table(
        title="The patterns considered",
        columns=["Pattern", "Outcome", "Sessions", "Entropy"],
        rows=rows,
        labels=2,
        bold=[(row, 0) for row, each in enumerate(diagnostics.candidates) if each.selected],
        note="Entropy, in bits, is high when players differ in how often they show a pattern.",
    )
