"""The check report's audit: coverage, what was left out, and revenue to reconcile."""

from datetime import date, timedelta

import numpy as np
import polars as pl
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from msdmt.data.caveats import list_days
from msdmt.data.cutoffs import usable_cutoffs
from msdmt.data.logs import Logs
from msdmt.eda.totals import active_players, daily_totals, revenue_by_month
from msdmt.report.charts import BLUE, COLOURS, RED, chart
from msdmt.report.numbers import exact
from msdmt.report.page import Block, Table, Text, reading_notes


def audit_blocks(logs: Logs) -> list[Block]:
    game, days, cutoffs = logs.game, daily_totals(logs), usable_cutoffs(logs)
    missing = days.filter(pl.col("events") == 0)["day"].to_list()
    facts = {
        "Whole game days": f"{len(days):,}: {logs.first_day} to {logs.until - timedelta(1)}",
        "A game day starts at": f"{game.day_start:%H:%M} {game.timezone}",
        "Active players": f"{active_players(logs):,}",
        "Events on those days": f"{days['events'].sum():,}",
        "Rows in the files": "; ".join(f"{key} {n:,}" for key, n in logs.contents.rows.items()),
        "Days with no events": list_days(missing) or "none",
        "Gaps": "; ".join(map(str, logs.findings.gaps)) or "none",
        "Usable cutoffs": f"{len(cutoffs)}: {cutoffs[0]} to {cutoffs[-1]}" if cutoffs else "none",
    }
    rows = [list(fact) for fact in facts.items()]
    blocks: list[Block] = [
        Table(title="The logs", columns=["What", "Found"], rows=rows, labels=2, main=True),
        _coverage(days, cutoffs),
        Text(text="Left out, merged or unmatched:" if logs.notes else "No row was left out."),
        *reading_notes(logs.notes),
    ]
    if (revenue := revenue_by_month(logs)) is None:
        return [*blocks, Text(text="Revenue is unavailable: there is no payments table.")]
    totals = Table(
        title="Revenue, to reconcile with your books",
        columns=[name.capitalize() for name in revenue.columns],
        rows=[[month, *map(exact, figures)] for month, *figures in revenue.iter_rows()],
        bold=[(len(revenue) - 1, column) for column in range(revenue.width)],
        note="By game day, over the whole days of the log, without the rows left out above. "
        "Labels floor each player's net at zero, so a cohort's revenue can differ from Net.",
    )
    return [*blocks, totals]


@chart
def _coverage(days: pl.DataFrame, cutoffs: list[date]) -> tuple[Figure, str]:
    titles = {"players": "Players", "events": "Events", "revenue": "Net revenue"}
    shown = [name for name in titles if name in days.columns]
    figure = Figure(figsize=(11, 1.5 * len(shown) + 0.4))
    panels = figure.subplots(len(shown), sharex=True)
    for axes, name in zip(panels, shown, strict=True):
        usable = days["day"].is_in(cutoffs).to_numpy()
        axes.bar(days["day"], days[name], 0.85, color=np.where(usable, BLUE, COLOURS[5]))
        axes.set_ylabel(titles[name])
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
        axes.margins(x=0.005)
    missing = days.filter(pl.col("events") == 0)["day"]
    panels[0].plot(
        missing, [0] * len(missing), "x", color=RED, clip_on=False, markersize=4, in_layout=False
    )
    panels[-1].xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))
    crosses = " A red cross is a day with no events." if len(missing) else ""
    return figure, f"Coverage on each game day. Dark bars are the usable cutoffs.{crosses}"
