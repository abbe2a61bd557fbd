"""Which patterns to mine."""

from typing import Self

from pydantic import Field, model_validator

from msdmt.settings import Settings


class Mining(Settings):
    """Which patterns count as frequent."""

    min_support: float = Field(default=0.01, gt=0, le=1)
    """The share of sessions that must hold a pattern."""
    min_length: int = Field(default=2, ge=1)
    """The fewest steps in a pattern."""
    max_length: int | None = Field(default=None, ge=1)
    """The most steps in a pattern. Default: as long as they stay frequent."""
    gap: int = Field(default=0, ge=0)
    """How many other steps may come between two steps of a pattern. SPMF's max gap less one."""

    @model_validator(mode="after")
    def _lengths_in_order(self) -> Self:
        if self.max_length and self.max_length < self.min_length:
            raise ValueError("max_length is below min_length. Raise it.")
        return self
