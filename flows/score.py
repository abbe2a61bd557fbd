"""`msdmt score`."""

from datetime import date
from hashlib import sha256
from pathlib import Path

from flows.options.forecast import ScoreOptions
from flows.runtime.command import command
from flows.runtime.delivery import CommandResult, publish, put_report
from flows.runtime.run import Run
from flows.steps.games import logs_of
from msdmt.data.logs import Logs
from msdmt.forecast.model import store
from msdmt.forecast.model.card import Card
from msdmt.forecast.scoring import monitoring
from msdmt.report.page import Page
from tasks import forecast
from tasks.code import import_digest
from tasks.logs import content_of


def run_score(run: Run, options: ScoreOptions) -> CommandResult:
    """Deliver scores under `options.out`."""
    logs, out = logs_of(run, options.game, options), options.out or run.out
    earlier = monitoring.due(monitoring.kept(out), Logs.load(logs))
    profiles = sorted(options.profiles.rglob("profiles.json")) if options.profiles else []
    model = [sha256(content).hexdigest() for content in store.read_files(options.model).values()]
    folder = run.run_local(
        forecast.scores,
        f"{options.subject}: score",
        logs=logs,
        model=options.model,
        cutoff=options.cutoff,
        profiles=options.profiles,
        earlier=earlier,
        content=[
            model,
            import_digest(Card.load(options.model).method),
            content_of(profiles + earlier),
        ],
    )
    return deliver_scores(folder, options, out)


def deliver_scores(folder: Path, options: ScoreOptions, out: Path) -> CommandResult:
    page, [history] = Page.load(folder), monitoring.kept(folder)
    cutoff, name = date.fromisoformat(history.stem), str(history.relative_to(folder))
    with options.claim(out, cutoff).delivery() as delivery:
        if monitoring.is_superseded(cutoff, out):
            delivery.check()
            delivery.put({name: history})
            closing = (
                f"{out} holds the scores of a later day, which stay. Those of {cutoff} went to "
                f"{out / name} alone. For their report and CSV files, choose another --out."
            )
            return CommandResult(out / name, page, closing=closing)
        stale = [] if (folder / "lapsed.csv").exists() else ["lapsed.csv"]
        put_report(folder, page, delivery, stale)
    return publish(page, out)


@command
def score(run: Run, options: ScoreOptions) -> CommandResult:
    """Score current players with a trained model."""
    return run_score(run, options)
