"""Profiles in one call, for notebooks. The flow runs the same three stages and caches each."""

from msdmt.data.logs import Logs
from msdmt.profiles.catalogue import mine_period
from msdmt.profiles.choices import load_choices
from msdmt.profiles.findings import Findings, describe
from msdmt.profiles.fitting import fit_profiles
from msdmt.profiles.saved import SavedProfiles, period_for
from msdmt.profiles.settings import ProfileSettings


def profile(logs: Logs, settings: ProfileSettings | None = None) -> Findings:
    """Find play styles in the logs, or apply `settings.model` to them."""
    settings = settings or ProfileSettings()
    choices = load_choices(settings.designers)
    saved = SavedProfiles.load(settings.model) if settings.model else None
    catalogue = mine_period(logs, period_for(settings, saved))
    name = logs.game.name
    source = saved or fit_profiles(name, catalogue, choices.patterns, choices.clustering)
    return describe(logs, catalogue, source, choices, settings.cutoff)
