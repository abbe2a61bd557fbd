"""`msdmt tune`."""

import math
import time
from dataclasses import replace
from pathlib import Path

from flows.options.tune import TuneOptions
from flows.runtime.command import command
from flows.runtime.delivery import CommandResult, deliver
from flows.runtime.run import Run
from flows.steps.experiment import FlowExperiment
from flows.steps.games import logs_of
from flows.steps.tracking import WandbLogger
from msdmt.errors import InputError
from msdmt.evaluation.tuning import beats_defaults, study_identity
from msdmt.forecast.predictions import Predictions
from tasks.stage import digest
from tasks.study import journal_of, searching
from tasks.tables import RowRecord
from tasks.trials import result_of, trial
from tasks.tuning import tuning_report


@command
def tune(run: Run, options: TuneOptions) -> CommandResult:
    """Search a row's settings on validation players, then test the winner beside the defaults."""
    with WandbLogger(run, options.wandb) as logger:
        return deliver(run_tune(run, options, logger), options.claim(run.out))


def run_tune(run: Run, options: TuneOptions, logger: WandbLogger) -> Path:
    logs = logs_of(run, options.game, options)
    experiment, row, seed = FlowExperiment(run, logs, options), options.row, options.seed
    experiment.warn_of_unused_settings([row])
    plan, space, base = experiment.plan(row, seed), options.load_space(), options.hyperparameters
    inputs, test = (
        experiment.inputs(plan),
        experiment.cohort(experiment.cutoff, plan.recipe.history),
    )
    cohorts = (cohort.load() for cohort in dict.fromkeys([test, *inputs.training]))
    name = digest(study_identity(row, plan, cohorts, space, base))

    with searching(name, space, base, seed) as search:
        run.progress.say(f"Study: {journal_of(name)}")
        deadline = time.monotonic() + 60 * (options.minutes or math.inf)

        def run_trials() -> None:
            while drawn := search.next(options.budget):
                number, settings = drawn
                job = run.submit(
                    trial,
                    f"{experiment.game.name}: trial {number}",
                    study=name,
                    number=number,
                    inputs=replace(inputs, settings=settings),
                    test=test,
                )
                result = result_of(job.result())
                search.finish(number, result.state, result.curves)
                if time.monotonic() > deadline:
                    return

        run.run_parallel([run_trials] * run.cluster.fits_at_once)
        trials = search.study.trials
        logger.trials(name, trials, experiment, row)
    if all(each.state.name != "COMPLETE" for each in trials):
        raise InputError("Every trial diverged. Lower training.learning_rate in the space.")

    tuned = base.changed(search.study.best_params)
    winner = FlowExperiment(run, logs, options.model_copy(update=dict(tuned)))
    contenders = {"defaults": experiment, "tuned": winner}
    jobs = {
        key: each.submit(row, seed, f"{row}, {key}", plan.recipe)
        for key, each in contenders.items()
    }
    rows = [RowRecord("methods", key, {seed: job.result()}, None) for key, job in jobs.items()]
    for key, job in jobs.items():
        logger.fit(job.folder, contenders[key], f"{row} {key}", seed)
    improved = beats_defaults(search.study.best_value, Predictions.load(jobs["defaults"].folder))
    return run.run_local(
        tuning_report,
        f"{experiment.game.name}: tuning report",
        study=name,
        trials=len(trials),
        row=row,
        game=experiment.record([seed], rows),
        improved=improved,
        best=(tuned if improved else base).model_dump() | options.protocol,
    )
