"""The report's opening: the verdict, each profile in a line, and the loadings."""

import numpy as np
from matplotlib.figure import Figure

from msdmt.profiles.findings import ProfileFindings
from msdmt.profiles.saved import UNASSIGNED
from msdmt.report.charts import chart, short
from msdmt.report.numbers import percent
from msdmt.report.page import Block, Section, Table, Text
from msdmt.report.profile.words import days, headline, label, share_of


def overview(findings: ProfileFindings) -> Section:
    headlines = {profile.name: headline(findings, profile) for profile in findings.profiles}
    figures = ["Players", "Share", "Sessions each", "Steps a session"]
    table = Table(
        title="Profiles",
        columns=["Profile", "What sets it apart", *figures],
        rows=[
            [name, headlines[name], f"{n:,}", percent(share), f"{sessions:.1f}", f"{steps:.1f}"]
            for name, n, share, sessions, steps, _ in findings.table.iter_rows()
        ],
        labels=2,
        note="A step is one activity, and a pattern is a series of steps within a session. "
        "Profiles describe what players did, not why they did it.",
        main=True,
    )
    blocks: list[Block] = [_verdict(findings)]
    blocks += [Text(text=warning, tone="warning") for warning in findings.warnings]
    blocks.append(table)
    if findings.saved.definition.patterns:
        blocks.append(_loadings(findings))
    return Section(title="Overview", blocks=blocks)


def _verdict(findings: ProfileFindings) -> Text:
    sessions, definition = findings.sessions, findings.saved.definition
    played = (
        f"{len(sessions.players):,} players played {len(sessions.sequences.lengths):,} sessions "
        f"({days(sessions.first, sessions.until)})."
    )
    count = sum(profile.name != UNASSIGNED for profile in findings.profiles)
    found = f"They fall into {count} {'profile' if count == 1 else 'profiles'}"
    if findings.diagnostics is None:
        found += f", saved from {definition.game} ({days(definition.first, definition.until)})"
    reasons = "; ".join(definition.weaknesses)
    if len(definition.clusters) == 1:
        return Text(text=f"{played} No clusters could be found: {reasons}.", tone="warning")
    if reasons:
        text = (
            f"{played} {found}, but the clusters are weak: {reasons}. Read them as one way to "
            "divide the players, not as distinct play styles."
        )
        return Text(text=text, tone="warning")
    checks = findings.diagnostics.checks if findings.diagnostics else []
    narrow = [check.name for check in checks if check.narrow]
    how = f"pass the checks, but narrowly on {' and '.join(narrow)}" if narrow else "are clear"
    return Text(text=f"{played} {found}, and the clusters {how}.", tone="verdict")


@chart
def _loadings(findings: ProfileFindings) -> tuple[Figure, str]:
    profiles, patterns = findings.profiles, findings.saved.definition.patterns
    rates = np.array([profile.loadings for profile in profiles]).T
    shade = rates / np.maximum(rates.max(axis=1, keepdims=True), 1e-12)
    order = np.lexsort((-rates.max(axis=1), rates.argmax(axis=1)))
    figure = Figure(figsize=(min(11, 5.5 + len(profiles)), 1 + 0.36 * len(patterns)))
    axes = figure.subplots()
    axes.pcolormesh(shade[order], cmap="Blues", vmin=0, vmax=1.15, edgecolors="white", lw=1)
    for (row, column), rate in np.ndenumerate(rates[order]):
        colour = "white" if shade[order[row], column] > 0.65 else "#1d2733"
        text = f"{rate:.2f}" if rate < 10 else f"{rate:.0f}"
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour)
    names = [f"{short(p.name, 12, lines=2)}\n{share_of(findings, p)}" for p in profiles]
    axes.set_xticks(np.arange(len(names)) + 0.5, names, rotation=90 * (len(names) > 9))
    labels = [short(label(findings, patterns[i]), 62, lines=2) for i in order]
    axes.set_yticks(np.arange(len(labels)) + 0.5, labels, fontsize=8)
    axes.invert_yaxis()
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure, (
        "Loadings: how many times in a session the average player of each profile shows each "
        "pattern. In each row, the darkest cell is the profile that does it most."
    )
