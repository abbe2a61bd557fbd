"""How the profiles were found, and how far to trust them."""

from matplotlib.figure import Figure

from msdmt.patterns.mining import threshold
from msdmt.patterns.sequences import ARROW
from msdmt.profiles.clustering import HDBSCAN_SHARE, Trial
from msdmt.profiles.findings import Findings
from msdmt.profiles.fitting import Evidence
from msdmt.report.charts import chart
from msdmt.report.numbers import percent
from msdmt.report.page import Block, Bullets, Section, Table, reading_notes
from msdmt.report.profile.words import label, spell

METHODS = {"ward": "Ward", "kmeans": "k-means", "hdbscan": "HDBSCAN"}


def method(findings: Findings) -> Section:
    evidence = findings.evidence
    steps = [*_mining(findings), *_clustering(findings)]
    read = [note for note in findings.logs.notes if not note.startswith(("relations", "portrait"))]
    blocks: list[Block] = [Bullets(lines=[*steps, *findings.sessions.notes])]
    blocks += reading_notes(read)
    if evidence and evidence.checks:
        blocks.append(_checks(evidence))
    if evidence and evidence.trials:
        blocks += [_elbows(evidence), _methods(evidence)]
    if evidence and evidence.candidates:
        blocks.append(_candidates(findings, evidence))
    return Section(title="How the profiles were found", blocks=blocks)


def _mining(findings: Findings) -> list[str]:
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
        f"session ends when {ends}{' or the character does' * bool(events.character)}.",
        f"{len(findings.patterns):,} patterns are frequent, counted exactly: each is in at least "
        f"{threshold(mining.min_support, len(sequences.lengths)):,} sessions "
        f"({mining.min_support * 100:g}%). They have {mining.min_length} {longest} "
        f"steps, with {between} in between.",
    ]


def _clustering(findings: Findings) -> list[str]:
    evidence, everyone = findings.evidence, len(findings.players)
    if evidence is None:
        return ["The saved patterns, scaling and centres were applied as they are, with no refit."]
    if not evidence.chosen:
        return []
    least, asked = findings.sessions.regular_sessions(), findings.choices.clustering.k
    regulars = int((findings.players["sessions"] >= least).sum())
    sample = f"a random {evidence.sampled:,} of the" if evidence.sampled < regulars else "all"
    why = f"{asked} were asked for" if asked else "the elbow of the plot below"
    if evidence.chosen.method == "hdbscan":
        why = "it finds that number itself"
    return [
        "Each player is described by how often per session they show each selected pattern, on a "
        "log scale. Where players have several sessions, differences that last from session to "
        "session count for more than those that do not.",
        f"{METHODS[evidence.chosen.method]} made {evidence.chosen.k} clusters ({why}) of {sample} "
        f"{regulars:,} players with {least} or more sessions. Then each of the {everyone:,} "
        "players went to the nearest cluster's centre. Those with few sessions are placed less "
        "surely.",
    ]


def _checks(evidence: Evidence) -> Table:
    return Table(
        title="Are the clusters real?",
        columns=["Check", "What it measures", "Result", "Weak below"],
        rows=[
            [
                check.name.capitalize(),
                check.measures,
                "needs several sessions each" if check.value is None else f"{check.value:.2f}",
                f"{check.least:.2f}",
            ]
            for check in evidence.checks
        ],
        labels=2,
        bold=[(row, 2) for row, check in enumerate(evidence.checks) if check.weakness],
    )


@chart
def _elbows(evidence: Evidence) -> tuple[Figure, str]:
    figure = Figure(figsize=(10.5, 2.9))
    titles = {
        "unexplained": "Variance left within clusters (elbow)",
        "separation": "Separation",
        "stability": "Stability under resampling",
    }
    for axes, (key, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
        for (name, shown), marker in zip(METHODS.items(), "osD", strict=True):
            own = [trial for trial in evidence.trials if trial.method == name]
            values = [getattr(trial, key) for trial in own]
            legend = shown if own else None
            axes.plot([trial.k for trial in own], values, marker=marker, ms=4, label=legend)
        if evidence.chosen:
            axes.scatter(evidence.chosen.k, getattr(evidence.chosen, key), 170, "none", ec="black")
        axes.set(title=title, xlabel="Clusters", ylim=(0, 1.05))
        axes.locator_params("x", integer=True)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    return figure, (
        "Each method at each number of clusters; the one used is circled. Look for where the "
        "first curve flattens while the other two are still high."
    )


def _methods(evidence: Evidence) -> Table:
    def row(trial: Trial) -> list[str]:
        shares = [percent(trial.largest), percent(trial.unassigned)]
        return [str(trial.k), *shares, f"{trial.separation:.2f}", f"{trial.stability:.2f}"]

    k, rows = evidence.chosen.k if evidence.chosen else 2, []
    for name, shown in METHODS.items():
        own = [trial for trial in evidence.trials if trial.method == name]
        near = min(own, key=lambda trial: abs(trial.k - k), default=None)
        rows.append([shown, *(row(near) if near else ["none found", "", "", "", ""])])
    return Table(
        title="The three methods",
        columns=["Method", "Clusters", "Largest", "Unassigned", "Separation", "Stability"],
        rows=rows,
        note=f"HDBSCAN only accepts clusters of {HDBSCAN_SHARE:.0%} of the players or more.",
    )


def _candidates(findings: Findings, evidence: Evidence) -> Table:
    frequent = {row[0]: row[2:4] for row in findings.patterns.iter_rows()}
    rows = []
    for candidate in evidence.candidates:
        found = frequent.get(ARROW.join(candidate.pattern))
        figures = [f"{found[0]:,}", f"{found[1]:.2f}"] if found else ["not frequent", ""]
        why = f"{candidate.why} {spell(candidate.twin)}".strip()
        rows.append([label(findings, candidate.pattern), why, *figures])
    return Table(
        title="The patterns considered",
        columns=["Pattern", "Outcome", "Sessions", "Entropy"],
        rows=rows,
        labels=2,
        bold=[(row, 0) for row, candidate in enumerate(evidence.candidates) if candidate.selected],
        note="Entropy, in bits, is high when players differ in how often they show a pattern.",
    )
