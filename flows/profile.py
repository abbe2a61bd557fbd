"""`msdmt profile`."""

from flows.games import logs_of
from flows.options.profile import ProfileOptions
from flows.runtime.command import command
from flows.runtime.delivery import Delivered, publish
from flows.runtime.run import Run
from msdmt.data.logs import Logs
from msdmt.profiles.choices import load_choices
from msdmt.profiles.folder import deliver_profiles
from msdmt.profiles.saved import SavedProfiles, period_for
from msdmt.report.page import Page
from tasks.profile import clusters, patterns, profile_report
from tasks.stage import digest


def profiled(run: Run, options: ProfileOptions) -> Delivered:
    """Deliver profiles under `options.out`."""
    designers, out = options.designers_file(), options.out or run.out
    choices = load_choices(designers)
    if designers:
        run.progress.say(f"Using the designers' choices in {designers}")
    saved = SavedProfiles.load(options.model) if options.model else None
    logs = logs_of(run, options.game, options)
    name = Logs.load(logs).game.name
    catalogue = run.here(
        patterns, f"{name}: mine patterns", logs=logs, period=period_for(options, saved)
    )
    source = options.model or run.here(
        clusters,
        f"{name}: cluster players",
        game=name,
        catalogue=catalogue,
        selection=choices.patterns,
        clustering=choices.clustering,
    )
    report = run.here(
        profile_report,
        f"{name}: describe profiles",
        logs=logs,
        catalogue=catalogue,
        source=source,
        saved=saved and digest([saved.definition, saved.members.to_dict(as_series=False)]),
        choices=choices,
        cutoff=options.cutoff,
    )
    page = Page.load(report)
    for note in deliver_profiles(report, options.claim(out), choices, page.private):
        run.warn(note)
    return publish(page, out)


@command
def profile(run: Run, options: ProfileOptions) -> Delivered:
    """Find play styles in event sequences, or apply saved ones to a later period."""
    return profiled(run, options)
