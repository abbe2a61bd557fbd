"""Handing results over: files under --out, artifacts in the Prefect UI, a table in the terminal."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from prefect.artifacts import create_markdown_artifact
from rich import box
from rich import table as terminal
from rich.console import Console

from msdmt.files import aside
from msdmt.report.markdown import escape, to_markdown
from msdmt.report.page import Page, Section, Table, Text


@dataclass(frozen=True)
class Delivered:
    """What a command ends with."""

    path: Path
    page: Page | None = None
    failures: Sequence[str] = ()
    """Steps that failed without stopping the rest."""


def copy_out(folder: Path, out: Path) -> None:
    """Copy a stage's files, each by atomic rename. Hidden files are the stage's own."""
    # game.yaml speaks for the files beside it, so it goes last; so does the report, later.
    for path in sorted(folder.rglob("[!.]*"), key=lambda path: path.name == "game.yaml"):
        if path.is_file() and path != folder / "report.html":
            with aside(out / path.relative_to(folder)) as draft:
                shutil.copyfile(path, draft)


def deliver(folder: Path, out: Path, lead: Sequence[Section] = ()) -> Delivered:
    """Deliver a stage's folder that holds a saved Page.

    The sections in `lead` are put at the top of the page.
    """
    page, report = Page.load(folder), out / "report.html"
    page.sections[:0] = lead
    copy_out(folder, out)
    with aside(report) as draft:
        draft.write_text(page.html(), encoding="utf-8")
    about = escape(f"{page.title}. {page.provenance} Report: {report}")
    for section in reversed(page.sections):  # the UI lists the newest first
        markdown = f"{about}\n\n{to_markdown(section)}"
        create_markdown_artifact(markdown, description=escape(section.title))
    return Delivered(report, page)


def show(delivered: Delivered) -> None:
    page, path = delivered.page, delivered.path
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
    console.print(page.provenance, f"Report: {path}", sep="\n", soft_wrap=True)
