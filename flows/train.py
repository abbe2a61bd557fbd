"""`msdmt train`."""

from pathlib import Path

from flows.options.forecast import TrainOptions
from flows.runtime.command import command
from flows.runtime.delivery import CommandResult, deliver
from flows.runtime.run import Run
from flows.steps.baselines import fit_methods, sheets_at
from flows.steps.games import logs_of
from msdmt.data.logs import Logs
from msdmt.data.splits import Split
from msdmt.forecast.backtest import Plan
from msdmt.forecast.model import store
from msdmt.forecast.rows import known_rows
from tasks import forecast


def run_train(run: Run, options: TrainOptions) -> Path:
    """Save the model under --out, and return the report's stage folder."""
    logs, name = logs_of(run, options.game, options), options.subject
    split = Split(seed=options.seed, test_seed=options.test_seed)
    plan = Plan.of(Logs.load(logs), options.cutoff, split, options.most_cutoffs)
    settings = options.hyperparameters
    sheets = dict(zip(plan.cutoffs, sheets_at(run, logs, plan.cutoffs), strict=True))
    final = run.submit(
        forecast.model,
        f"{name}: fit on the newest labels",
        logs=logs,
        training=[sheets[day] for day in plan.training],
        settings=settings,
        seed=options.seed,
    )
    methods = known_rows(["baselines", "predictors"], [])
    jobs = fit_methods(run, logs, plan.backtest, methods, settings)
    model, fits = final.result(), {method: jobs[method].result() for method in methods}
    # On a worker, which has already loaded torch.
    report = run.submit(
        forecast.train_report,
        f"{name}: report",
        logs=logs,
        model=model,
        trial=plan.backtest,
        fits=fits,
    ).result()
    out = options.out or run.out
    options.claim(out).check()  # so that a refusal leaves the old model with its report
    store.write_files(out / store.FOLDER, store.read_files(model), *options.owners())
    return report


@command
def train(run: Run, options: TrainOptions) -> CommandResult:
    """Backtest and fit the model to deploy."""
    return deliver(run_train(run, options), options.claim(run.out))
