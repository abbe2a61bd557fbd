"""A report as plain data, which renders to HTML, Prefect artifacts and the terminal alike.

Every string is text: renderers escape it, so none may hold markup.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BaseModel, Field

from msdmt.data.game import Game


class Text(BaseModel):
    kind: Literal["text"] = "text"
    text: str
    tone: Literal["plain", "verdict", "warning", "aside"] = "plain"
    private: bool = False
    """See `Table.private`."""


class Bullets(BaseModel):
    kind: Literal["bullets"] = "bullets"
    lines: list[str]
    private: bool = False
    """See `Table.private`."""


class Link(BaseModel):
    kind: Literal["link"] = "link"
    text: str
    file: str
    """Relative to the report."""
    about: str = ""


class Table(BaseModel):
    kind: Literal["table"] = "table"
    title: str
    columns: list[str]
    rows: list[list[str]]
    labels: int = 1
    """How many leading columns are words; the rest are aligned as numbers."""
    bold: list[tuple[int, int]] = []
    """(row, column) of cells shown in bold."""
    note: str = ""
    main: bool = False
    """Also printed in the terminal."""
    private: bool = False
    """Names players, so it stays out of artifacts, which may go to someone else's server."""


class Chart(BaseModel):
    kind: Literal["chart"] = "chart"
    caption: str
    """What the figure shows, in a sentence or two."""
    image: str
    """A `data:` address; see `charts.chart`."""


Block = Annotated[Text | Bullets | Link | Table | Chart, Field(discriminator="kind")]


class Section(BaseModel):
    title: str
    blocks: list[Block]


def reading_notes(notes: Sequence[str]) -> list[Block]:
    """`Logs.notes`, whose examples may be players' ids and single payments."""
    return [Bullets(lines=list(notes), private=True)] if notes else []


class Page(BaseModel):
    title: str
    simulated: list[str]
    """The games on this page whose data is simulated."""
    real: list[str]
    """The games on this page whose data is the user's own."""
    sections: list[Section]

    @classmethod
    def about(cls, games: Sequence[Game], title: str, sections: Sequence[Section]) -> Self:
        """Marked with where the games' data comes from. Empty sections are left out."""
        return cls(
            title=title,
            simulated=[game.name for game in games if game.simulated],
            real=[game.name for game in games if not game.simulated],
            sections=[section for section in sections if section.blocks],
        )

    @property
    def provenance(self) -> str:
        simulated, real = ", ".join(self.simulated), ", ".join(self.real)
        text = f"Simulated data: {simulated}. It describes no real players. " if simulated else ""
        return f"{text}Real logs, not simulated: {real}." if real else text.strip()

    @property
    def blocks(self) -> list[Block]:
        return [block for section in self.sections for block in section.blocks]

    @property
    def private(self) -> bool:
        """Whether it may name players."""
        return any(getattr(block, "private", False) for block in self.blocks)

    def html(self) -> str:
        templates = Environment(
            loader=PackageLoader("msdmt.report", "."),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return templates.get_template("page.html").render(page=self)

    def save(self, folder: Path) -> None:
        (folder / "report.html").write_text(self.html(), encoding="utf-8")
        (folder / ".page.json").write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.model_validate_json((folder / ".page.json").read_bytes())
