"""Churn and spend by profile, and the patterns that come before leaving or paying."""

from collections.abc import Callable
from datetime import timedelta

import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from msdmt.patterns.sequences import ARROW
from msdmt.profiles.findings import Findings
from msdmt.profiles.outcomes import Estimate, Fate
from msdmt.profiles.precursors import OFTEN
from msdmt.profiles.sessions import split
from msdmt.report.charts import BLUE, chart, short
from msdmt.report.numbers import money, percent
from msdmt.report.page import Block, Section, Table, Text
from msdmt.report.profile.words import days, label

TITLE = "Churn and spend"
MOST_EACH_WAY = 5


def outcomes_section(findings: Findings) -> Section:
    outcomes, windows = findings.outcomes, findings.logs.game.windows
    if outcomes is None:
        text = (
            f"Unavailable: no day of the period has {windows.observe} days of logs before it and "
            f"{windows.label} from it on."
        )
        return Section(title=TITLE, blocks=[Text(text=text)])
    cutoff = outcomes.cutoff
    text = (
        f"Players active in the {windows.cohort} days before {cutoff} are placed in profiles by "
        f"their play before that day alone, and followed for {windows.label} days "
        f"({days(cutoff, cutoff + timedelta(windows.label))}). To leave is to be inactive on all "
        "of those days. These are associations, not causes."
    )
    notes = ["In brackets: 95% intervals."]
    if outcomes.unprofiled:
        notes.append(f"Left out: {outcomes.unprofiled:,} active players with no session to judge.")
    if findings.saved.definition.until > cutoff:
        notes.append(
            "The profiles themselves were drawn from days after the cutoff too, without looking "
            "at who left or paid. To rule that out, end the period before the cutoff."
        )
    blocks: list[Block] = [Text(text=text)]
    blocks += [Text(text=warning, tone="warning") for warning in outcomes.warnings]
    if outcomes.fates:
        blocks += [_intervals(outcomes.fates), _fates(outcomes.fates, " ".join(notes))]
    blocks.append(_precursors(findings, outcomes.leaving, "leaving", "Left"))
    if outcomes.paying is not None:
        blocks.append(_precursors(findings, outcomes.paying, "paying", "Paid"))
    else:
        blocks.append(Text(text="Spend is unavailable: the game has no payments table."))
    return Section(title=TITLE, blocks=blocks)


def _fates(fates: list[Fate], note: str) -> Table:
    def text(estimate: Estimate | None, form: Callable[[float], str]) -> str:
        return "{} ({} to {})".format(*map(form, estimate)) if estimate else "no payers"

    rows = [
        [
            f.profile,
            f"{f.players:,}",
            text(f.churn, percent),
            text(f.paying, percent),
            text(f.spend, money),
        ]
        for f in fates
    ]
    width = 5 if fates[0].paying else 3
    columns = ["Profile", "Players", "Left", "Paid", "Spend per player"][:width]
    return Table(title="By profile", columns=columns, rows=[row[:width] for row in rows], note=note)


@chart
def _intervals(fates: list[Fate]) -> tuple[Figure, str]:
    panels: dict[str, list[Estimate | None]] = {
        "Left": [fate.churn for fate in fates],
        "Paid": [fate.paying for fate in fates],
        "Spend per player": [fate.spend for fate in fates],
    }
    shown = {title: estimates for title, estimates in panels.items() if any(estimates)}
    figure = Figure(figsize=(2.5 + 2.7 * len(shown), 0.9 + 0.3 * len(fates)))
    row = figure.subplots(1, len(shown), sharey=True, squeeze=False)[0]
    for number, (axes, (title, estimates)) in enumerate(zip(row, shown.items(), strict=True)):
        for y, estimate in enumerate(estimates):
            if estimate:
                axes.plot(estimate[1:], [y, y], color=BLUE)
                axes.plot(estimate[0], y, "o", color=BLUE, clip_on=False)
        axes.set(title=title, xlim=(0, None), ylim=(len(fates) - 0.5, -0.5))
        if number < 2:
            axes.xaxis.set_major_formatter(PercentFormatter(1))
            axes.locator_params("x", nbins=5)
    row[0].set_yticks(range(len(fates)), [short(fate.profile, 28) for fate in fates])
    return figure, "What each profile did after the cutoff, with 95% intervals."


def _precursors(findings: Findings, tested: pl.DataFrame, doing: str, did: str) -> Block:
    if tested.is_empty():
        return Text(text=f"Patterns before {doing} are unavailable: too few players to compare.")
    sure = tested.filter((pl.col("low") > 1) | (pl.col("high") < 1))
    rows = []
    for raises in (True, False):
        shown: list[str] = []
        for pattern, players, share, ratio, low, high in (
            sure if len(sure) else tested.head(3)
        ).iter_rows():
            whole = f"{ARROW}{pattern}{ARROW}"
            repeats = any(whole in other or other in whole for other in shown)
            if (ratio > 1) == raises and not repeats and len(shown) < MOST_EACH_WAY:
                shown.append(whole)
                risk = f"\u00d7{ratio:.2f} ({low:.2f} to {high:.2f})"
                rows.append([label(findings, split(pattern)), f"{players:,}", percent(share), risk])
    return Table(
        title=f"Patterns that come before {doing}, or before not {doing}"
        if len(sure)
        else f"No pattern comes before {doing} beyond chance. The nearest:",
        columns=["Pattern", "Players who did it often", did, "Against similar players"],
        rows=rows,
        note=f"From the {findings.logs.game.windows.observe} days before the cutoff. Often is "
        f"{OFTEN} or more times the usual rate per step. The last column is how many times "
        f"likelier {doing} was than for others with as many sessions, as long. Its 95% intervals "
        f"allow for testing {len(tested)} patterns, of which {len(sure)} stood out.",
    )
