"""The rows of the tables, from configs/rows.yaml, as they apply to one game."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Literal

from pydantic import Field

from msdmt.errors import InputError, unknown
from msdmt.forecast.settings import Recipe
from msdmt.model.settings import Sources
from msdmt.model.space import is_used
from msdmt.settings import CONFIGS, Settings, parse, read_yaml

_FILE = CONFIGS / "rows.yaml"


class Row(Settings):
    """configs/rows.yaml describes the fields."""

    table: str
    method: str
    portrait: str | None = None
    behavior: str | None = None
    social: Literal["each", "best", "best_if_any"] | None = None
    relation: str | None = None
    ranks_relations: bool = False
    gnn: str = "gcn"
    joint: bool = True
    history: bool = False
    builds_on: str | None = None
    ignores: list[str] = Field(default_factory=list)
    options: dict[str, Any] = Field(default_factory=dict)

    @property
    def chooses_relation(self) -> bool:
        return self.social in ("best", "best_if_any")

    def unavailable(self, relations: Sequence[str]) -> str | None:
        needs_graph = self.social in ("each", "best")
        return "the game has no relations" if needs_graph and not relations else None

    def recipe(self, tasks: Sequence[str], best: str | None = None) -> Recipe:
        """`best` is the relation to use, if the row takes the best one."""
        relation = best if self.chooses_relation else self.relation
        encoders = self.model_dump(include={"portrait", "behavior", "gnn"})
        return Recipe(
            method=self.method,
            sources=Sources(relation=relation, **encoders),
            networks=(tuple(tasks),) if self.joint else tuple((task,) for task in tasks),
            options=self.options,
            history=self.history,
        )

    def uses(self, key: str, relations: Sequence[str]) -> bool:
        """Whether a setting such as `network.filters` changes this row."""
        if key in self.ignores or (key == "training.churn_weight" and not self.joint):
            return False
        return is_used(key, self.recipe([], best=next(iter(relations), None)).sources)


def table_rows(relations: Sequence[str], tables: Sequence[str] | None = None) -> dict[str, Row]:
    """The rows of these tables, by default all of them, by name."""
    rows: dict[str, Row] = {}
    for table in tables or _tables():
        for name, values in _tables()[table]["rows"].items():
            row = parse(Row, _tables()[table]["defaults"] | values | {"table": table}, _FILE)
            if row.social == "each" and relations:
                rows |= {f"{name}_{r}": row.model_copy(update={"relation": r}) for r in relations}
            else:
                rows[name] = row
    return rows


def choose_rows(
    relations: Sequence[str], tables: Sequence[str] | None, only: Sequence[str]
) -> dict[str, Row]:
    """The rows of these tables or, if `only` names some, those. Refuses an unknown name."""
    rows = table_rows(relations, tables)
    for name in only:
        if name not in rows:
            raise unknown("row", name, rows)
    return {name: row for name, row in rows.items() if name in only or not only}


def find_row(name: str, relations: Sequence[str]) -> Row:
    """The row of that name, such as `msdmt_multi`, for a game with these relations."""
    return choose_rows(relations, None, [name])[name]


def deployable_row(name: str, relations: Sequence[str]) -> Row:
    row = find_row(name, relations)
    if row.social and not (row.portrait or row.behavior):
        raise InputError(
            f"{name} reads the graph alone, and learns a vector for each training player, so it "
            "cannot score new players. Choose a row with another source too, such as "
            "portrait_social or msdmt_multi."
        )
    if reason := row.unavailable(relations):
        raise InputError(f"{name} cannot be trained, since {reason}. Choose another row.")
    return row


@cache
def _tables() -> dict[str, Any]:
    return read_yaml(_FILE)
