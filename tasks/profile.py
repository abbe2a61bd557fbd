"""The stages of `msdmt profile`. Only the first reads the events."""

from datetime import date
from pathlib import Path

from msdmt.data.logs import Logs
from msdmt.profiles.catalogue import Catalogue, mine_period
from msdmt.profiles.designers.choices import Choices, Clustering, Selection
from msdmt.profiles.saved import SavedProfiles
from msdmt.profiles.settings import PeriodSettings
from tasks.stage import stage


@stage()
def patterns(out: Path, logs: Path, period: PeriodSettings) -> None:
    mine_period(Logs.load(logs), period).save(out)


@stage()
def clusters(
    out: Path, game: str, catalogue: Path, selection: Selection, clustering: Clustering
) -> None:
    from msdmt.profiles.fitting import fit_profiles

    fit_profiles(game, Catalogue.load(catalogue), selection, clustering).save(out)


@stage()
def profile_report(
    out: Path,
    logs: Path,
    catalogue: Path,
    source: Path,
    saved: str | None,
    choices: Choices,
    cutoff: date | None,
    designers: str,
) -> None:
    """`source` is the `clusters` folder or, if `saved` gives their digest, saved profiles.

    `designers` is the name of the designers' file, for the report's link.
    """
    from msdmt.profiles.findings import describe
    from msdmt.profiles.fitting import ProfileFit
    from msdmt.report.profile.files import write_files

    profiles = SavedProfiles.load(source) if saved else ProfileFit.load(source)
    findings = describe(Logs.load(logs), Catalogue.load(catalogue), profiles, choices, cutoff)
    write_files(findings, out, designers)
