"""The whole report, and the files beside it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from msdmt.outputs.owner import Owner
from msdmt.patterns.sequences import ARROW
from msdmt.profiles.designers.folder import TEMPLATE, deliver_profiles, profiles_claim
from msdmt.profiles.designers.template import designers_path, template
from msdmt.profiles.findings import ProfileFindings
from msdmt.profiles.saved import FOLDER
from msdmt.report.page import Block, Link, Page, Section, Text
from msdmt.report.profile.graphs import gexf_name, profile_sections, write_gexf
from msdmt.report.profile.method import method
from msdmt.report.profile.migration import migration_section
from msdmt.report.profile.outcomes import outcomes_section
from msdmt.report.profile.overview import overview
from msdmt.report.profile.play import play
from msdmt.report.profile.words import headline, share_of


def write_profiles(findings: ProfileFindings, out: str | Path) -> Path:
    """Write the report, tables and saved profiles, as `msdmt profile` does.

    Args:
        findings: From `profile`.
        out: The folder. Only this game's earlier profiles there are replaced.

    Returns:
        The report's path.

    Example:
        >>> msdmt.write_profiles(msdmt.profile(logs), "profiles")
    """
    claim = profiles_claim(Path(out), Owner.of(findings.logs.game), bool(findings.diagnostics))
    claim.check()
    with TemporaryDirectory() as scratch:
        designers = designers_path(claim.folder, findings.saved.ids).name
        write_files(findings, draft := Path(scratch), designers)
        deliver_profiles(draft, claim, findings.saved, findings.choices, Page.load(draft).private)
    return claim.folder / "report.html"


def write_files(findings: ProfileFindings, folder: Path, designers: str) -> None:
    """The template is a hidden file, which `deliver_profiles` copies to the name `designers`."""
    findings.write_tables(folder)
    for number, profile in enumerate(findings.profiles, 1):
        write_gexf(profile, findings.choices.graphs.edge_share, folder / gexf_name(number))
    (folder / TEMPLATE).write_bytes(_template(findings).encode())
    game = findings.logs.game
    sections = [
        overview(findings),
        *profile_sections(findings),
        play(findings),
        migration_section(findings.migration, applied=findings.diagnostics is None),
        outcomes_section(findings),
        method(findings),
        _files(findings, designers),
    ]
    Page.about([game], f"Player profiles of {game.name}", sections).save(folder)


def _files(findings: ProfileFindings, designers: str) -> Section:
    about = {"profiles.csv": "Each player's profile.", "patterns.csv": "Every frequent pattern."}
    if findings.migration:
        about["migration.csv"] = "The migration table."
    if findings.diagnostics:
        about[f"{FOLDER}/profiles.json"] = "Give its folder as --model to profile a later period."
    about[designers] = (
        "The designers' file: name and merge profiles, keep and drop patterns, choose the "
        "clustering, and ask about routes and paths. Then run the same command again."
    )
    blocks: list[Block] = [Link(text=file, file=file, about=text) for file, text in about.items()]
    ids = ", ".join(f"{c.id} is {c.name}" for c in findings.saved.definition.clusters)
    blocks.append(Text(text=f"In that file, {ids}.", tone="aside"))
    return Section(title="Files", blocks=blocks)


def _template(findings: ProfileFindings) -> str:
    definition = findings.saved.definition
    about = {
        profile.name: f", {share_of(findings, profile)}. {headline(findings, profile)}"
        for profile in findings.profiles
    }
    hints = {
        "profiles": {c.id: c.name + about.get(c.name, "") for c in definition.clusters},
        "pattern_names": {ARROW.join(pattern): "" for pattern in definition.patterns},
    }
    return template(findings.choices, hints)
