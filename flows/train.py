"""`msdmt train`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from flows.options.forecast import TrainOptions
from flows.runtime.command import command
from flows.runtime.delivery import CommandResult, deliver
from flows.runtime.run import Run
from flows.steps.experiment import FlowExperiment
from flows.steps.games import logs_of
from msdmt.forecast.model import store
from tasks import forecast
from tasks.model import final_model


def run_train(run: Run, options: TrainOptions) -> Path:
    """Save the model under --out, and return the report's stage folder."""
    logs, name = logs_of(run, options.game, options), options.subject
    experiment, row, seed = FlowExperiment(run, logs, options), options.row, options.seed
    experiment.warn_of_unused_settings([row])

    def fit_final() -> Path:
        plan = experiment.final_plan(row, seed)
        arguments = {"logs": logs, "row": row, "cutoffs": plan.cutoffs}
        label = f"{name}: fit on the newest labels"
        return run.submit(final_model, label, inputs=experiment.inputs(plan), **arguments).result()

    def backtest() -> dict[str, Path]:
        jobs = experiment.submit_all(experiment.backtest_rows, seed)
        # A relation whose fit failed must not be passed over in silence.
        folders = {each: job.result() for each, job in jobs.items()}
        return {each: folders[each] for each in experiment.backtest_rows}

    branches: list[Callable[[], Any]] = [fit_final, backtest]
    model, tested = run.run_parallel(branches)
    # On a worker, which has already loaded torch.
    report = run.submit(
        forecast.train_report,
        f"{name}: report",
        logs=logs,
        model=model,
        cutoff=experiment.cutoff,
        plan=experiment.plan(row, seed),
        fits=tested,
    ).result()
    out = options.out or run.out
    options.claim(out).check()  # so that a refusal leaves the old model with its report
    store.write_files(out / store.FOLDER, store.read_files(model), *options.owners())
    return report


@command
def train(run: Run, options: TrainOptions) -> CommandResult:
    """Backtest and fit the model to deploy."""
    return deliver(run_train(run, options), options.claim(run.out))
