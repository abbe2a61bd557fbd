"""`msdmt tune`."""

import math
import time
from dataclasses import replace
from pathlib import Path

from flows.options.tune import TuneOptions
from flows.runtime.command import command
from flows.runtime.delivery import CommandResult, deliver
from flows.runtime.run import Run
from flows.steps.experiment import Subject
from flows.steps.tracking import WandbLogger
from msdmt.errors import InputError
from msdmt.forecast.predictions import Predictions, validation_loss
from msdmt.forecast.rows import Recipe, find_row
from msdmt.model.space import Hyperparameters, used_by
from tasks import tuning
from tasks.stage import digest
from tasks.study import Search, journal_of, searching
from tasks.tables import RowRecord


@command
def tune(run: Run, options: TuneOptions) -> CommandResult:
    """Search a row's settings on validation players, then test the winner beside the defaults."""
    with WandbLogger(run, options.wandb) as logger:
        return deliver(run_tune(run, options, logger), options.claim(run.out))


def run_tune(run: Run, options: TuneOptions, logger: WandbLogger) -> Path:
    [subject] = Subject.prepare(run, [options.game], options)
    row, seed = find_row(options.row, subject.relations), options.seed
    recipe = subject.recipe(row, seed)
    base = options.hyperparameters
    if not (space := used_by(options.load_space(), recipe.sources)):
        raise InputError(f"The space has no setting that {options.row} uses. Add one.")
    data = [tuning.content_of(period) for period in (subject.test, *subject.earlier)]
    name = digest(["validation loss", data, subject.split(seed), recipe, space, base.flat()])

    with searching(name, space, base, seed) as search:
        run.progress.say(f"Study: {journal_of(name)}")
        deadline = time.monotonic() + 60 * (options.minutes or math.inf)

        def lane() -> None:
            while trial := search.next(options.budget):
                _try(subject, search, recipe, seed, *trial)
                if time.monotonic() > deadline:
                    return

        run.run_parallel([lane] * run.cluster.fits_at_once)
        trials = search.study.trials
        logger.trials(name, trials, subject, options.row)
    if all(trial.state.name != "COMPLETE" for trial in trials):
        raise InputError("Every trial diverged. Lower training.learning_rate in the space.")

    best = base.changed(search.study.best_params)
    winner = replace(subject, options=options.model_copy(update=dict(best)))
    contenders = {"defaults": subject, "tuned": winner}
    jobs = {key: each.fit(f"{options.row}, {key}", row, seed) for key, each in contenders.items()}
    rows = [RowRecord("methods", key, {seed: job.result()}, None) for key, job in jobs.items()]
    for key, job in jobs.items():
        logger.fit(job.folder, contenders[key], f"{options.row} {key}", seed)
    if validation_loss(Predictions.load(jobs["defaults"].folder).curves) <= search.study.best_value:
        best = base
    return run.run_local(
        tuning.tuning_report,
        f"{subject.game.name}: tuning report",
        study=name,
        trials=len(trials),
        row=options.row,
        game=subject.record([seed], rows),
        best=best.model_dump() | options.protocol,
    )


def _try(
    subject: Subject,
    search: Search,
    recipe: Recipe,
    seed: int,
    number: int,
    settings: Hyperparameters,
) -> None:
    job = subject.run.submit(
        tuning.trial,
        f"{subject.game.name}: trial {number}",
        study=search.study.study_name,
        number=number,
        test=subject.test,
        earlier=subject.earlier,
        split=subject.split(seed),
        recipe=recipe,
        settings=settings,
    )
    result = tuning.result_of(job.result())
    search.finish(number, result.state, result.curves)
