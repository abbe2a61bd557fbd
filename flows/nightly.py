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
from msdmt.evaluation.nightly import Night, changes, load_nights, save_night
from msdmt.report.nightly import describe, nights_section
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
        filled = run_tables(run, options, logger)
        if filled.failures:  # half a night would distort the history
            return filled.deliver(options.claim(run.out))
        lead = [
            _remember(Logs.load(record.logs).game, night_of(filled.report, n), folder, len(folders))
            for n, (record, folder) in enumerate(zip(filled.games, folders, strict=True))
        ]
    return filled.deliver(options.claim(run.out), lead)


def _remember(game: Game, tonight: Night, folder: Path, games: int) -> Section:
    name, earlier = game.name, load_nights(folder)
    # The same logs again are no new evidence, and would make nights look steadier than they are.
    repeat = bool(earlier) and tonight.repeats(earlier[-1])
    found = changes(tonight, earlier, games)
    section = nights_section(name, tonight, earlier, found, repeat)
    if not repeat:
        if flagged := [change for change in found if change.flagged]:
            emit_event(
                ALERT,
                {"prefect.resource.id": f"msdmt.game.{folder.name}", "prefect.resource.name": name},
                payload={
                    "summary": describe(flagged),
                    "simulated": game.simulated,
                    "changes": [asdict(change) for change in flagged],
                },
            )
        save_night(tonight, folder)
    return section
