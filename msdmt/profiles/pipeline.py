"""Profiles in one call, for notebooks. The flow runs the same three stages and caches each."""

from typing import Any

from msdmt.data.logs import Logs
from msdmt.profiles.catalogue import mine_period
from msdmt.profiles.designers.choices import load_choices
from msdmt.profiles.findings import ProfileFindings, describe
from msdmt.profiles.fitting import fit_profiles
from msdmt.profiles.saved import SavedProfiles, period_for
from msdmt.profiles.settings import ProfileSettings
from msdmt.settings import merge, parse


def profile(logs: Logs, settings: ProfileSettings | None = None, **options: Any) -> ProfileFindings:
    """Find play styles by sequential pattern mining (CM-SPAM) and clustering (Ward by default).

    Each player is described by how often their sessions hold the most informative frequent
    patterns, as in Canossa et al., "Like a DNA String" (2018). The result equals that of
    `msdmt profile`.

    Args:
        logs: A game's logs, whose events have names.
        settings: The options as one object. Keywords override it.
        **options: `from_` and `to`, the first and last game day (default: the whole log);
            `activities` and `mining`, dicts with the keys of a `--config` file; `cutoff`, the day
            from which churn and spend are measured; `designers`, the path of a designers' file;
            and `model`, a folder of saved profiles to apply instead of finding new ones.
            Dates may be text, such as "2021-03-16".

    Returns:
        The profiles, which show as a table in a notebook. `.table` has a row per profile,
        `.players` one per player and `.patterns` one per frequent pattern. `.save(folder)`
        writes the tables, and the profiles for use as `model`.

    Raises:
        InputError: If an option is unknown or invalid, or does not suit the logs.

    Example:
        >>> import msdmt
        >>> logs = msdmt.simulate_logs("division", players=500)
        >>> march = msdmt.profile(logs, to="2016-03-31", mining={"min_support": 0.02})
        >>> march.save("march")
        >>> april = msdmt.profile(logs, from_="2016-04-01", model="march")
    """
    given = settings.model_dump(exclude_unset=True) if settings else {}
    options = {"from" if key == "from_" else key: value for key, value in options.items()}
    settings = parse(ProfileSettings, merge(given, options), "profile")
    choices = load_choices(settings.designers)
    saved = SavedProfiles.load(settings.model) if settings.model else None
    catalogue = mine_period(logs, period_for(settings, saved))
    name = logs.game.name
    source = saved or fit_profiles(name, catalogue, choices.patterns, choices.clustering)
    return describe(logs, catalogue, source, choices, settings.cutoff)
