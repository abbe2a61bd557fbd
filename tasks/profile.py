"""The stage that writes the report of `msdmt profile`."""

from datetime import date
from pathlib import Path

from msdmt.data.logs import Logs
from msdmt.profiles.catalogue import Catalogue
from msdmt.profiles.designers.choices import Choices
from msdmt.profiles.saved import SavedProfiles
from tasks.stage import stage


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
