"""`msdmt score`."""

from hashlib import sha256
from pathlib import Path

from flows.games import logs_of
from flows.options.forecast import ScoreOptions
from flows.runtime.command import command
from flows.runtime.delivery import Delivered, deliver
from flows.runtime.run import Run
from msdmt.data.logs import Logs
from msdmt.forecast import hindsight, store
from tasks import forecast
from tasks.data import content_of


def scored(run: Run, options: ScoreOptions) -> Path:
    logs = logs_of(run, options.game, options)
    earlier = hindsight.due(hindsight.kept(options.out or run.out), Logs.load(logs))
    profiles = sorted(options.profiles.rglob("profiles.json")) if options.profiles else []
    model = [sha256(content).hexdigest() for content in store.read_files(options.model).values()]
    return run.here(
        forecast.scores,
        f"{options.subject}: score",
        logs=logs,
        model=options.model,
        cutoff=options.cutoff,
        profiles=options.profiles,
        earlier=earlier,
        content=[model, content_of(profiles + earlier)],
    )


@command
def score(run: Run, options: ScoreOptions) -> Delivered:
    """Score current players with a trained model."""
    return deliver(scored(run, options), run.out)
