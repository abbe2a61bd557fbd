"""The paper's tables in one call, in this process."""

from datetime import date
from typing import Any

from msdmt.data.logs import Logs
from msdmt.evaluation.comparison import Comparison
from msdmt.evaluation.results import Outcome
from msdmt.forecast.local import LocalExperiment
from msdmt.forecast.rows import choose_rows
from msdmt.forecast.settings import CompareSettings
from msdmt.settings import parse


def compare(
    logs: Logs, cutoff: date | str | None = None, device: str = "cpu", **options: Any
) -> Comparison:
    """Compare methods on held-out players or a later cutoff, as `msdmt compare` does.

    Args:
        logs: From `read_logs` or `simulate_logs`.
        cutoff: The cutoff to test at. Default: the latest with complete labels.
        device: Where networks train: "cpu" or "cuda".
        **options: The command's options, as in its --config file: `rows`, `seeds`, `ablations`,
            `baselines`, `split`, `test_seed`, `network`, `training`, `most_cutoffs` and
            `training_cutoffs`. `rows` may name any row, ablations included.

    Returns:
        The command's results.csv as `.table`, and each test player's forecasts as `.predictions`.
        On a CPU they equal the command's.

    Example:
        >>> tables = msdmt.compare(logs, rows=["msdmt_multi", "lightgbm"], seeds=2)
        >>> tables.table.filter(metric="auc")
    """
    settings = parse(CompareSettings, options, "compare")
    experiment, seeds = LocalExperiment(logs, settings, cutoff, device), range(settings.seeds)
    relations = experiment.relations
    rows = choose_rows(relations, None if settings.rows else settings.tables, settings.rows)
    names = [name for name, row in rows.items() if not row.unavailable(relations)]
    experiment.warn_of_unused_settings(names)
    fits = [experiment.predictions(names, seed) for seed in seeds]
    outcomes = [
        Outcome(
            row.table,
            name,
            {s: fits[s][name] for s in seeds if name in names},
            row.unavailable(relations),
        )
        for name, row in rows.items()
    ]
    splits = [experiment.split(seed) for seed in seeds]
    return Comparison.of(logs, experiment.cutoff, experiment.earlier_cutoffs, splits, outcomes)
