"""Handing results over: files under --out, artifacts in the Prefect UI, a table in the terminal."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from prefect.artifacts import create_markdown_artifact
from rich import box
from rich import table as terminal
from rich.console import Console

from msdmt.files import aside
from msdmt.report.markdown import escape, to_markdown
from msdmt.report.page import Page, Section, Table, Text


def copy_out(folder: Path, out: Path) -> None:
    """Copy a stage's files, each by atomic rename. Hidden files are the stage's own."""
    # game.yaml speaks for the files beside it, so it goes last; so does the report, later.
    for path in sorted(folder.rglob("[!.]*"), key=lambda path: path.name == "game.yaml"):
        if path.is_file() and path != folder / "report.html":
            with aside(out / path.relative_to(folder)) as draft:
                shutil.copyfile(path, draft)


def deliver(folder: Path, out: Path, show: bool = True, lead: Sequence[Section] = ()) -> Path:
    """Deliver a stage's folder that holds a saved Page, and return the report's path.

    The sections in `lead` are put at the top of the page.
    """
    page, report = Page.load(folder), out / "report.html"
    page.sections[:0] = lead
    copy_out(folder, out)
    with aside(report) as draft:
        draft.write_text(page.html(), encoding="utf-8")
    for number, section in reversed(list(enumerate(page.sections))):  # the UI lists newest first
        about = f"{escape(page.provenance)} Report: {escape(str(report))}\n\n" * (number == 0)
        title = escape(f"{page.title}: {section.title}")
        create_markdown_artifact(about + to_markdown(section), description=title)
    if show:
        _print(page, report)
    return report


def _print(page: Page, report: Path) -> None:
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
    console.print(page.provenance, f"Report: {report}", sep="\n", soft_wrap=True)
