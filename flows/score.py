"""`msdmt score`."""

from datetime import date
from hashlib import sha256
from pathlib import Path

from flows.games import logs_of
from flows.options.forecast import ScoreOptions
from flows.runtime.command import command
from flows.runtime.delivery import Delivered, publish, put_report
from flows.runtime.run import Run
from msdmt.data.logs import Logs
from msdmt.forecast import hindsight, store
from msdmt.report.page import Page
from tasks import forecast
from tasks.data import content_of


def scored(run: Run, options: ScoreOptions) -> Delivered:
    """Deliver scores under `options.out`."""
    logs, out = logs_of(run, options.game, options), options.out or run.out
    earlier = hindsight.due(hindsight.kept(out), Logs.load(logs))
    profiles = sorted(options.profiles.rglob("profiles.json")) if options.profiles else []
    model = [sha256(content).hexdigest() for content in store.read_files(options.model).values()]
    folder = run.here(
        forecast.scores,
        f"{options.subject}: score",
        logs=logs,
        model=options.model,
        cutoff=options.cutoff,
        profiles=options.profiles,
        earlier=earlier,
        content=[model, content_of(profiles + earlier)],
    )
    return deliver_scores(folder, options, out)


def deliver_scores(folder: Path, options: ScoreOptions, out: Path) -> Delivered:
    page, [history] = Page.load(folder), hindsight.kept(folder)
    cutoff, name = date.fromisoformat(history.stem), str(history.relative_to(folder))
    with options.claim(out, cutoff).delivery() as delivery:
        if hindsight.is_superseded(cutoff, out):
            delivery.check()
            delivery.put({name: history})
            closing = (
                f"{out} holds the scores of a later day, which stay. Those of {cutoff} went to "
                f"{out / name} alone. For their report and CSV files, choose another --out."
            )
            return Delivered(out / name, page, closing=closing)
        stale = [] if (folder / "lapsed.csv").exists() else ["lapsed.csv"]
        put_report(folder, page, delivery, stale)
    return publish(page, out)


@command
def score(run: Run, options: ScoreOptions) -> Delivered:
    """Score current players with a trained model."""
    return scored(run, options)
