"""`msdmt profile`."""

from flows.options.profile import ProfileOptions
from flows.runtime.command import command
from flows.runtime.delivery import CommandResult, publish
from flows.runtime.run import Run
from flows.steps.games import logs_of
from msdmt.data.logs import Logs
from msdmt.profiles.designers.choices import load_choices
from msdmt.profiles.designers.folder import deliver_profiles
from msdmt.profiles.designers.template import designers_path
from msdmt.profiles.saved import SavedProfiles, period_for
from msdmt.report.page import Page
from tasks.clusters import clusters
from tasks.patterns import patterns
from tasks.profile import profile_report
from tasks.stage import digest


def run_profile(run: Run, options: ProfileOptions) -> CommandResult:
    """Deliver profiles under `options.out`."""
    designers, out = options.designers_file(), options.out or run.out
    choices = load_choices(designers)
    if designers:
        run.progress.say(f"Using the designers' choices in {designers}")
    saved = SavedProfiles.load(options.model) if options.model else None
    logs = logs_of(run, options.game, options)
    name = Logs.load(logs).game.name
    catalogue = run.run_local(
        patterns, f"{name}: mine patterns", logs=logs, period=period_for(options, saved)
    )
    source = options.model or run.run_local(
        clusters,
        f"{name}: cluster players",
        game=name,
        catalogue=catalogue,
        selection=choices.patterns,
        clustering=choices.clustering,
    )
    profiles = saved or SavedProfiles.load(source)
    report = run.run_local(
        profile_report,
        f"{name}: describe profiles",
        logs=logs,
        catalogue=catalogue,
        source=source,
        saved=saved and digest([saved.definition, saved.members.to_dict(as_series=False)]),
        choices=choices,
        cutoff=options.cutoff,
        designers=designers_path(out, profiles.ids).name,
    )
    page = Page.load(report)
    for note in deliver_profiles(report, options.claim(out), profiles, choices, page.private):
        run.warn(note)
    return publish(page, out)


@command
def profile(run: Run, options: ProfileOptions) -> CommandResult:
    """Find play styles in event sequences, or apply saved ones to a later period."""
    return run_profile(run, options)
