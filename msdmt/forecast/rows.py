"""The rows of the paper's tables, as they apply to one game."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Literal

from msdmt.errors import unknown
from msdmt.model.settings import Sources, Task
from msdmt.settings import CONFIGS, Settings, parse, read_yaml

PAPER = ("methods", "ablations")
SHARE_TREES = ("lightgbm", "msdmt_plus")
"""Our rows that start from the same trees, which are slow to fit."""
_FILE = CONFIGS / "rows.yaml"


class Recipe(Settings):
    """A row with nothing left to choose. Rows with equal recipes are the same fit."""

    sources: Sources
    networks: tuple[tuple[Task, ...], ...]
    """The tasks of each network to train."""


class Row(Settings):
    portrait: Literal["lstm", "cnn"] | None = None
    behavior: Literal["lstm", "cnn_lstm"] | None = None
    social: Literal["each", "best", "best_if_any"] | None = None
    relation: str | None = None
    joint: bool = True

    @property
    def chooses_relation(self) -> bool:
        return self.social in ("best", "best_if_any")

    def unavailable(self, relations: Sequence[str]) -> str | None:
        needs_graph = self.social in ("each", "best")
        return "the game has no relations" if needs_graph and not relations else None

    def recipe(self, tasks: Sequence[Task], best: str | None = None) -> Recipe:
        relation = best if self.chooses_relation else self.relation
        return Recipe(
            sources=Sources(portrait=self.portrait, behavior=self.behavior, relation=relation),
            networks=(tuple(tasks),) if self.joint else tuple((task,) for task in tasks),
        )


def table_rows(table: str, relations: Sequence[str]) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for name, values in _tables()[table].items():
        row = parse(Row, values, _FILE)
        if row.social == "each" and relations:
            rows |= {f"{name}_{r}": row.model_copy(update={"relation": r}) for r in relations}
        else:
            rows[name] = row
    return rows


def relation_rows(relations: Sequence[str]) -> dict[str, Row]:
    """The graph-only rows, whose validation AUC chooses the relation of the others."""
    return {name: row for name, row in table_rows("methods", relations).items() if row.relation}


def find_row(name: str, relations: Sequence[str]) -> Row:
    rows = table_rows("methods", relations) | table_rows("ablations", relations)
    if name not in rows:
        raise unknown("row", name, rows)
    return rows[name]


def known_rows(tables: Sequence[str], relations: Sequence[str]) -> list[str]:
    """The names of the rows of these tables, which may be the paper's or ours."""
    return [
        name
        for table in tables
        for name in (table_rows(table, relations) if table in PAPER else _tables()[table])
    ]


@cache
def _tables() -> dict[str, Any]:
    return read_yaml(_FILE)
