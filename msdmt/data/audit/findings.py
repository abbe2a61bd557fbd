"""What the audit found, and how it refuses."""

from datetime import date, timedelta

from pydantic import BaseModel, Field

from msdmt.data.game import Check
from msdmt.errors import InputError


class Gap(BaseModel):
    """Days on which part of a table is missing."""

    table: str
    start: date
    stop: date
    share: float
    what: str = "rows"

    def lost(self, start: date, days: int) -> float:
        """The share that is missing from the `days` days from `start` on."""
        overlap = (min(self.stop, start + timedelta(days)) - max(self.start, start)).days
        return self.share * max(overlap, 0) / days

    def __str__(self) -> str:
        amount = "all" if self.share > 0.995 else f"about {self.share:.0%}"
        days = name_days(self.start, self.stop)
        return f"`{self.table}` lacks {amount} of its usual {self.what} {days}"


class Findings(BaseModel):
    gaps: list[Gap] = Field(default_factory=list)
    closes_weekly: bool = False
    """Some weekday never has events, as in a shop, so other empty days are taken for holidays."""
    leaks: dict[str, str] = Field(default_factory=dict)
    """The portrait columns that are left out, each with what it knows of the future."""
    warnings: list[str] = Field(default_factory=list)
    """To show beside every result. They name no player."""
    notes: list[str] = Field(default_factory=list)


def name_days(start: date, stop: date) -> str:
    last = stop - timedelta(1)
    return f"on {start}" if last == start else f"from {start} to {last}"


def if_real(table: str, check: Check) -> str:
    return f"If the table is right as it is, add `accept: [{check}]` to `{table}` in game.yaml."


def refusal(table: str, check: Check, cause: str, remedy: str) -> InputError:
    return InputError(f"{table}: {cause}. {remedy}. {if_real(table, check)}")
