"""The whole report, and the files beside it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from msdmt.outputs.owner import Owner
from msdmt.outputs.spreadsheet import write_csv
from msdmt.patterns.sequences import ARROW
from msdmt.profiles.findings import Findings
from msdmt.profiles.folder import STARTER, deliver_profiles, profiles_claim
from msdmt.profiles.saved import FOLDER
from msdmt.profiles.starter import starter
from msdmt.report.page import Block, Link, Page, Section, Text
from msdmt.report.profile.graphs import gexf_name, portraits, write_gexf
from msdmt.report.profile.method import method
from msdmt.report.profile.migration import migration_section, migration_table
from msdmt.report.profile.outcomes import outcomes_section
from msdmt.report.profile.overview import overview
from msdmt.report.profile.play import play
from msdmt.report.profile.words import headline, share_of


def write_profiles(findings: Findings, out: str | Path) -> Path:
    """Write what `msdmt profile` writes, and return the report's path."""
    claim = profiles_claim(Path(out), Owner.of(findings.logs.game), bool(findings.evidence))
    claim.check()
    with TemporaryDirectory() as scratch:
        write_files(findings, draft := Path(scratch))
        deliver_profiles(draft, claim, findings.choices, Page.load(draft).private)
    return claim.folder / "report.html"


def write_files(findings: Findings, folder: Path) -> None:
    """The starter of the designers' file stays hidden, for `deliver_profiles` to put in place."""
    write_csv(findings.patterns, folder / "patterns.csv")
    write_csv(findings.players, folder / "profiles.csv")
    if findings.migration:
        write_csv(migration_table(findings.migration), folder / "migration.csv")
    for number, profile in enumerate(findings.profiles, 1):
        write_gexf(profile, findings.choices.graphs.edge_share, folder / gexf_name(number))
    if findings.evidence:
        findings.saved.save(folder / FOLDER)
    (folder / STARTER).write_bytes(_starter(findings).encode())
    _page(findings).save(folder)


def _page(findings: Findings) -> Page:
    game = findings.logs.game
    sections = [
        overview(findings),
        *portraits(findings),
        play(findings),
        migration_section(findings.migration, applied=findings.evidence is None),
        outcomes_section(findings),
        method(findings),
        _files(findings),
    ]
    return Page.about([game], f"Player profiles of {game.name}", sections)


def _files(findings: Findings) -> Section:
    about = {"profiles.csv": "Each player's profile.", "patterns.csv": "Every frequent pattern."}
    if findings.migration:
        about["migration.csv"] = "The migration table."
    if findings.evidence:
        about[f"{FOLDER}/profiles.json"] = "Give its folder as --model to profile a later period."
    about["designers.yaml"] = (
        "The designers' file: name and merge profiles, keep and drop patterns, choose the "
        "clustering, and ask about routes and paths. Then run the same command again."
    )
    blocks: list[Block] = [Link(text=file, file=file, about=text) for file, text in about.items()]
    ids = ", ".join(f"{c.id} is {c.name}" for c in findings.saved.definition.clusters)
    blocks.append(Text(text=f"In that file, {ids}.", tone="aside"))
    return Section(title="Files", blocks=blocks)


def _starter(findings: Findings) -> str:
    definition = findings.saved.definition
    about = {
        profile.name: f", {share_of(findings, profile)}. {headline(findings, profile)}"
        for profile in findings.profiles
    }
    hints = {
        "profiles": {c.id: c.name + about.get(c.name, "") for c in definition.clusters},
        "pattern_names": {ARROW.join(pattern): "" for pattern in definition.patterns},
    }
    return starter(findings.choices, hints)
