"""The report of `msdmt check`: an audit of the data, then a look at one cohort."""

from datetime import date
from pathlib import Path

import polars as pl

from msdmt.data.caveats import warnings_at
from msdmt.data.cutoffs import labelled_cutoff
from msdmt.data.features import snapshot_at
from msdmt.data.labels import cohort_summary, labels_at
from msdmt.data.logs import Logs
from msdmt.eda.analysis import Cohort
from msdmt.eda.statistics import table_one
from msdmt.errors import InputError
from msdmt.outputs.spreadsheet import write_csv
from msdmt.report.check.audit import audit_blocks
from msdmt.report.check.events import behaviour_blocks
from msdmt.report.check.graphs import social_blocks
from msdmt.report.check.players import portrait_blocks
from msdmt.report.numbers import exact
from msdmt.report.page import Block, Page, Section, Table, Text


def write_check(logs: Logs, cutoff: date | None, folder: Path) -> None:
    """Write report.html and cohorts.csv. With no usable cutoff, the report is the audit alone."""
    game, labels = logs.game, None
    sections = [Section(title="Data audit", blocks=audit_blocks(logs))]
    try:
        cutoff = labelled_cutoff(logs, cutoff)
    except InputError as error:
        if cutoff:
            raise
        text = f"The cohort and its figures are unavailable. {error}"
        why = Text(text=text, tone="warning", private=True)
        sections.append(Section(title="The cohort", blocks=[why]))
    else:
        labels = labels_at(logs, cutoff)
        cohort = Cohort(logs, cutoff, snapshot_at(logs, cutoff), labels)
        sections += [
            Section(title="The cohort", blocks=_cohort(cohort)),
            Section(title="Player portrait", blocks=portrait_blocks(cohort)),
            Section(title="Behaviour", blocks=behaviour_blocks(cohort)),
            Section(title="Social network", blocks=social_blocks(cohort)),
        ]
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(pl.DataFrame([cohort_summary(game, cutoff, labels)]), folder / "cohorts.csv")
    Page.about([game], f"Check: {game.name}", sections).save(folder)


def _cohort(cohort: Cohort) -> list[Block]:
    logs, cutoff, windows = cohort.logs, cohort.cutoff, cohort.logs.game.windows
    size = table_one(logs, cutoff)
    summary = cohort_summary(logs.game, cutoff, cohort.labels)
    pays = "" if size.payers is None else f" and {size.payers / size.players:.1%} paid"
    verdict = (
        f"{size.players:,} players were active in the {windows.cohort} days before {cutoff}. In "
        f"the next {windows.label} days, {size.churners / size.players:.1%} of them churned{pays}."
    )
    figures = {
        "Features": size.features,
        "Event types": size.event_types,
        "Mean day length": size.mean_day_length,
        "Players": size.players,
        "Churners": size.churners,
        "Payers": size.payers,
        "Revenue": summary["revenue"],
    }
    unavailable = " Payers and revenue need a payments table." if size.payers is None else ""
    blocks: list[Block] = [
        Text(text=verdict, tone="verdict"),
        *(Text(text=warning, tone="warning") for warning in warnings_at(logs, cutoff)),
        Table(
            title=f"The cohort at {cutoff}",
            columns=list(figures),
            rows=[list(map(exact, figures.values()))],
            labels=0,
            note=f"As in the MSDMT paper's Table I. Day length is the number of events on a "
            f"player's non-empty day, in the {windows.observe} days observed.{unavailable}",
            main=True,
        ),
    ]
    rows = [
        [
            name,
            ("directed" if each.directed else "undirected")
            + (", weighted" if each.weighted else ""),
            *map(exact, (each.edges, each.rows, each.dangling)),
        ]
        for name, each in size.relations.items()
    ]
    relations = Table(
        title="Relations",
        columns=["Relation", "Type", "Edges", "Rows", "Dangling rows"],
        rows=rows,
        labels=2,
        note=f"Over the {windows.social} days before the cutoff. Edges are distinct pairs within "
        "the cohort. A dangling row names a player outside it, and makes no edge.",
    )
    return [*blocks, relations] if rows else blocks
