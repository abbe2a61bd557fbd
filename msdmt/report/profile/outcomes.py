"""Churn and spend by profile, and the patterns that come before leaving or paying."""

from collections.abc import Callable
from datetime import timedelta

import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from msdmt.profiles.analysis.outcomes import Estimate, ProfileOutcome
from msdmt.profiles.analysis.precursors import OFTEN, significant, strongest
from msdmt.profiles.findings import ProfileFindings
from msdmt.profiles.sessions import split
from msdmt.report.charts import BLUE, chart, short
from msdmt.report.numbers import money, percent
from msdmt.report.page import Block, Section, Table, Text
from msdmt.report.profile.words import days, label

TITLE = "Churn and spend"
MOST_EACH_WAY = 5


def outcomes_section(findings: ProfileFindings) -> Section:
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
        notes.append(f"Left out: {outcomes.unprofiled:,} active players with no session before it.")
    if findings.saved.definition.until > cutoff:
        notes.append(
            "The profiles themselves were drawn from days after the cutoff too, without looking "
            "at who left or paid. To rule that out, end the period before the cutoff."
        )
    blocks: list[Block] = [Text(text=text)]
    blocks += [Text(text=warning, tone="warning") for warning in outcomes.warnings]
    if outcomes.by_profile:
        blocks += [_intervals(outcomes.by_profile), _table(outcomes.by_profile, " ".join(notes))]
    blocks.append(_precursors(findings, outcomes.leaving, "leaving", "Left"))
    if outcomes.paying is not None:
        blocks.append(_precursors(findings, outcomes.paying, "paying", "Paid"))
    else:
        blocks.append(Text(text="Spend is unavailable: the game has no payments table."))
    return Section(title=TITLE, blocks=blocks)


def _table(outcomes: list[ProfileOutcome], note: str) -> Table:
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
        for f in outcomes
    ]
    width = 5 if outcomes[0].paying else 3
    columns = ["Profile", "Players", "Left", "Paid", "Spend per player"][:width]
    return Table(title="By profile", columns=columns, rows=[row[:width] for row in rows], note=note)


@chart
def _intervals(outcomes: list[ProfileOutcome]) -> tuple[Figure, str]:
    panels: dict[str, list[Estimate | None]] = {
        "Left": [outcome.churn for outcome in outcomes],
        "Paid": [outcome.paying for outcome in outcomes],
        "Spend per player": [outcome.spend for outcome in outcomes],
    }
    shown = {title: estimates for title, estimates in panels.items() if any(estimates)}
    figure = Figure(figsize=(2.5 + 2.7 * len(shown), 0.9 + 0.3 * len(outcomes)))
    row = figure.subplots(1, len(shown), sharey=True, squeeze=False)[0]
    for number, (axes, (title, estimates)) in enumerate(zip(row, shown.items(), strict=True)):
        for y, estimate in enumerate(estimates):
            if estimate:
                axes.plot(estimate[1:], [y, y], color=BLUE)
                axes.plot(estimate[0], y, "o", color=BLUE, clip_on=False)
        axes.set(title=title, xlim=(0, None), ylim=(len(outcomes) - 0.5, -0.5))
        if number < 2:
            axes.xaxis.set_major_formatter(PercentFormatter(1))
            axes.locator_params("x", nbins=5)
    row[0].set_yticks(range(len(outcomes)), [short(outcome.profile, 28) for outcome in outcomes])
    return figure, "What each profile did after the cutoff, with 95% intervals."


def _precursors(findings: ProfileFindings, tested: pl.DataFrame, doing: str, did: str) -> Block:
    if tested.is_empty():
        return Text(text=f"Patterns before {doing} are unavailable: too few players to compare.")
    sure, rows = significant(tested), []
    for pattern, players, share, ratio, low, high in strongest(tested, MOST_EACH_WAY).iter_rows():
        risk = f"\u00d7{ratio:.2f} ({low:.2f} to {high:.2f})"
        rows.append([label(findings, split(pattern)), f"{players:,}", percent(share), risk])
    return Table(
        title=f"Patterns that come before {doing}, or before not {doing}"
        if len(sure)
        else f"No pattern is significantly linked to {doing}. The nearest:",
        columns=["Pattern", "Players who did it often", did, "Risk ratio"],
        rows=rows,
        note=f"From the {findings.logs.game.windows.observe} days before the cutoff. Often is "
        f"{OFTEN} or more times the usual rate per step. The risk ratio is how many times "
        f"likelier {doing} was than for players with a similar number and length of sessions. Its "
        f"95% intervals allow for testing {len(tested)} patterns; {len(sure)} are significant.",
    )
