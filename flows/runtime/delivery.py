"""Delivering results: files under --out, artifacts in the Prefect UI, a table in the terminal."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from prefect.artifacts import create_markdown_artifact
from rich import box
from rich import table as terminal
from rich.console import Console

from msdmt.outputs.claim import Claim, Delivery, files_in
from msdmt.report.markdown import escape, to_markdown
from msdmt.report.page import Page, Section, Table, Text


@dataclass(frozen=True)
class CommandResult:
    """What a command ends with."""

    path: Path
    page: Page | None = None
    failures: Sequence[str] = ()
    """Stages that failed without stopping the rest."""
    closing: str = ""
    """Where the results went, if there is no report."""


def deliver(folder: Path, claim: Claim, lead: Sequence[Section] = ()) -> CommandResult:
    """Deliver a stage's folder that holds a saved Page.

    The sections in `lead` are put at the top of the page.
    """
    page = Page.load(folder)
    page.sections[:0] = lead
    with claim.delivery() as delivery:
        put_report(folder, page, delivery)
    return publish(page, claim.folder)


def put_report(folder: Path, page: Page, delivery: Delivery, clear: Sequence[str] = ()) -> None:
    with TemporaryDirectory() as scratch:
        report = Path(scratch, "report.html")
        report.write_text(page.html(), encoding="utf-8")
        files = files_in(folder) | {report.name: report}
        delivery.put(files, clear, private=[report.name] if page.private else [])


def publish(page: Page, out: Path) -> CommandResult:
    """Show a delivered report in the Prefect UI."""
    report = out / "report.html"
    about = escape(f"{page.title}. {page.provenance} Report: {report}")
    for section in reversed(page.sections):  # the UI lists the newest first
        markdown = f"{about}\n\n{to_markdown(section)}"
        create_markdown_artifact(markdown, description=escape(section.title))
    return CommandResult(report, page)


def show(result: CommandResult) -> None:
    page, path = result.page, result.path
    if page is None:
        print(f"Wrote {path}")
        return
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    for block in page.blocks:
        if isinstance(block, Text) and block.tone in ("verdict", "warning"):
            console.print(block.text, soft_wrap=True)
        elif isinstance(block, Table) and block.main:
            table = terminal.Table(title=block.title, box=box.SIMPLE_HEAD, title_justify="left")
            for number, column in enumerate(block.columns):
                side = "left" if number < block.labels else "right"
                table.add_column(column, justify=side, overflow="fold")  # type: ignore[arg-type]
            for row in block.rows:
                table.add_row(*row)
            console.line()
            console.print(table)
    console.print(page.provenance, result.closing or f"Report: {path}", sep="\n", soft_wrap=True)
