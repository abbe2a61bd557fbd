"""The report of `tune`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from msdmt.evaluation.comparison import Comparison
from msdmt.evaluation.results import PAPER_METRICS
from msdmt.forecast.predictions import Curves, validation_loss
from msdmt.outputs.spreadsheet import write_csv
from msdmt.report.charts import BLUE, COLOURS, ORANGE, chart
from msdmt.report.page import Block, Page, Section, Table, Text
from msdmt.report.tables import protocol, score_table

_STATES = {"COMPLETE": "complete", "PRUNED": "pruned", "FAIL": "diverged", "RUNNING": "unfinished"}
_SHOWN = 10


class TrialRow(NamedTuple):
    number: int
    state: str
    loss: float | None
    settings: dict[str, Any]
    curves: Curves


def write_tuning(
    game: Comparison,
    row: str,
    trials: Sequence[TrialRow],
    importances: Mapping[str, float],
    improved: bool,
    folder: Path,
) -> None:
    name, simulated = game.game.name, game.game.simulated
    ranked = sorted((t for t in trials if t.state == "COMPLETE"), key=lambda t: t.loss or 0)
    default_loss = validation_loss(next(iter(game.outcomes[0].fits.values())).curves)
    counts = ", ".join(
        f"{n} {_STATES[state]}" for state, n in Counter(t.state for t in trials).items()
    )
    best = ranked[0]
    verdict = (
        f"Of {len(trials)} trials ({counts}), trial {best.number} has the best validation loss: "
        f"{best.loss:.4f}, against {default_loss:.4f} with the defaults. "
        f"best.yaml holds {'its settings' if improved else 'the defaults'}."
    )
    tested = score_table(f"{row} on test players", game.outcomes, PAPER_METRICS)
    result: list[Block] = [
        Text(text=verdict, tone="verdict"),
        *(Text(text=warning, tone="warning") for warning in game.warnings),
        tested.model_copy(update={"main": True, "note": protocol(game)}),
    ]
    search: list[Block] = [_history(trials, default_loss), _best(ranked[:_SHOWN])]
    if importances:
        search.append(_importances(importances))
    else:
        search.append(Text(text="Importances need four complete trials.", tone="aside"))
    sections = [Section(title="Result", blocks=result), Section(title="Search", blocks=search)]
    Page.about([game.game], f"Tuning {row} on {name}", sections).save(folder)
    records = [
        {"trial": t.number, "state": _STATES[t.state], "validation_loss": t.loss, **t.settings}
        for t in trials
    ]
    table = pl.DataFrame(records, infer_schema_length=None).with_columns(simulated=simulated)
    write_csv(table, folder / "trials.csv")
    write_csv(game.table, folder / "results.csv")


def _best(trials: Sequence[TrialRow]) -> Table:
    def cell(trial: TrialRow, key: str) -> str:
        value = trial.settings[key]
        return f"{value:.3g}" if isinstance(value, float) else str(value)

    keys = list(trials[0].settings)
    return Table(
        title="The best trials",
        columns=[
            "Trial",
            "Validation loss",
            *(key.partition(".")[2].replace("_", " ") for key in keys),
        ],
        rows=[[str(t.number), f"{t.loss:.4f}", *(cell(t, key) for key in keys)] for t in trials],
    )


@chart
def _history(trials: Sequence[TrialRow], default_loss: float) -> tuple[Figure, str]:
    figure = Figure((10.5, 3.4))
    history, curves = figure.subplots(1, 2)
    for state, colour, marker in (("COMPLETE", BLUE, "o"), ("PRUNED", ORANGE, "x")):
        own = [trial for trial in trials if trial.state == state]
        points = ([t.number for t in own], [t.loss for t in own])
        history.plot(*points, marker, color=colour, label=_STATES[state], markersize=5)
        for trial in own:
            epochs, _, losses = zip(*list(trial.curves.values())[-1], strict=True)
            curves.plot(epochs, losses, color=colour, alpha=0.5, linewidth=1)
    complete = [trial for trial in trials if trial.state == "COMPLETE"]
    so_far = list(accumulate((trial.loss or 0 for trial in complete), min))
    history.step([t.number for t in complete], so_far, where="post", label="best so far")
    history.axhline(default_loss, color=COLOURS[6], linestyle="--", label="defaults")
    history.set(xlabel="trial", ylabel="best validation loss", title="History")
    curves.set(xlabel="epoch", ylabel="validation loss", title="Each trial's curve")
    for axes in (history, curves):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=4)
    return figure, "A trial is pruned when it trails the median of complete trials at that epoch."


@chart
def _importances(importances: Mapping[str, float]) -> tuple[Figure, str]:
    figure = Figure((7, 0.8 + 0.25 * len(importances)))
    axes = figure.subplots()
    axes.barh(list(importances)[::-1], list(importances.values())[::-1])
    axes.set(xlabel="share of importance")
    return figure, "How much each setting mattered to the validation loss, by Optuna's estimate."
