"""`msdmt nightly`."""

from dataclasses import asdict
from pathlib import Path

from filelock import FileLock
from prefect.events import emit_event

from flows.options.tables import NightlyOptions
from flows.runtime.command import command
from flows.runtime.delivery import CommandResult
from flows.runtime.run import Run
from flows.steps.history import history_folder
from flows.steps.tables import run_tables
from flows.steps.tracking import WandbLogger
from msdmt.data.game import Game
from msdmt.data.logs import Logs
from msdmt.evaluation.nightly import Night, NightlyComparison, load_nights, save_night
from msdmt.report.nightly import describe, nightly_section
from msdmt.report.page import Section
from tasks.environment import home
from tasks.tables import night_of

ALERT = "msdmt.nightly.changed"


@command
def nightly(run: Run, options: NightlyOptions) -> CommandResult:
    """Rerun the ablations on the newest logs or a fresh simulation, and flag what changed."""
    with FileLock(home() / "nightly" / "busy"), WandbLogger(run, options.wandb) as logger:
        folders = [history_folder(options, game) for game in options.games]
        if options.world_seed is None:
            # The night's number, so that a night that was killed resumes with the same world.
            number = max(len(load_nights(folder)) for folder in folders)
            options = options.model_copy(update={"world_seed": number + 1})
        tables = run_tables(run, options, logger)
        if tables.failures:  # half a night would distort the history
            return tables.deliver(options.claim(run.out))
        lead = [
            _record(Logs.load(record.logs).game, night_of(tables.report, n), folder, len(folders))
            for n, (record, folder) in enumerate(zip(tables.games, folders, strict=True))
        ]
    return tables.deliver(options.claim(run.out), lead)


def _record(game: Game, tonight: Night, folder: Path, games: int) -> Section:
    """Add tonight to the history in `folder`, and raise an alert if it differs."""
    compared = NightlyComparison(tonight, load_nights(folder), games)
    section = nightly_section(game.name, compared)
    if alerts := compared.alerts:
        resource = {"prefect.resource.id": f"msdmt.game.{folder.name}"}
        changes = [asdict(change) for change in alerts]
        payload = {"summary": describe(alerts), "simulated": game.simulated, "changes": changes}
        emit_event(ALERT, resource | {"prefect.resource.name": game.name}, payload=payload)
    if not compared.is_repeat:
        save_night(tonight, folder)
    return section
