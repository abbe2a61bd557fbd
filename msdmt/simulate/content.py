"""What there is to do in a simulated game, and what its logs record. Settings only."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from msdmt.settings import Settings

Share = Annotated[float, Field(ge=0, le=1)]
Trait = Literal["level", "vip", "novice", "leaving"]
Measure = Literal[
    "level",
    "vip",
    "tenure",
    "days_played",
    "total_spend",
    "total_purchases",
    "total_minutes",
    "minutes",
    "longest_session",
    "first_hour",
    "last_hour",
    "rewards",
    "reward_rate",
    "win_rate",
    "hoard",
]


class Routine(Settings):
    """A short chain of events. A session is a run of routines."""

    steps: list[str] = Field(min_length=1)
    """Event names, in order. `{}` stands for the variant."""
    variants: list[str] = Field(default=[""], min_length=1)
    """Maps, cards or the like, most popular first. Each run uses one."""
    follows: Literal["level", "vip"] | None = None
    """Choose the variant by the player's progress, not by popularity."""
    weight: PositiveFloat = 1
    """How often it is chosen, against the other routines."""
    tilt: dict[Trait, Annotated[float, Field(ge=-20, le=20)]] = Field(default_factory=dict)
    """Added to the log of the weight, times the trait, which runs from 0 to 1."""
    trigger: Literal["purchase", "level_up"] | None = None
    """Run once each time this happens, and never by choice."""

    def runs(self) -> list[list[str]]:
        """The event names of each variant."""
        return [[step.replace("{}", variant) for step in self.steps] for variant in self.variants]


class Modifier(Settings):
    """A column that qualifies some events. Its value holds for a session."""

    values: dict[str, PositiveFloat] = Field(min_length=1)
    """Each value and its weight."""
    events: list[str]
    """The events that it applies to. It is empty on the others."""


class Style(Settings):
    """A way to play."""

    share: PositiveFloat
    """Its weight among the players in the first month."""
    length: PositiveFloat = 1
    """Multiplies the length of its sessions."""
    routines: dict[str, PositiveFloat] = Field(default_factory=dict)
    """Multiplies the weights of these routines."""
    modifiers: dict[str, dict[str, PositiveFloat]] = Field(default_factory=dict)
    """Multiplies the weights of these modifier values."""
    moves: dict[str, Share] = Field(default_factory=dict)
    """The chance of taking up each other style when a month begins."""

    @model_validator(mode="after")
    def _moves_are_chances(self) -> Self:
        if sum(self.moves.values()) > 1:
            raise ValueError("the moves add up to more than 1. Lower them.")
        return self


class Column(Settings):
    """A column of the daily portrait table. A bare name is short for `{of: name}`."""

    of: str
    """A routine, whose runs that day are counted, or a measure of the player."""
    scale: PositiveFloat = 1
    noise: NonNegativeFloat = 0
    """Standard deviation of a daily log-normal factor."""
    personal: NonNegativeFloat = 0
    """Standard deviation of a log-normal factor that is fixed for each player."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"of": value} if isinstance(value, str) else value


class SimulatedRelation(Settings):
    """Ties between players of one server."""

    degree: PositiveFloat | None = None
    """Mean ties of a cohort player inside the cohort, outgoing if directed, and at most a tenth
    of the server. Leave it out for a membership table whose groups are the circles."""
    inside: Share = 0.5
    """The share of meetings that are within the player's circle."""
    directed: bool = False
    weighted: bool = False
    """Log every meeting with a weight, and not only the first."""

    @model_validator(mode="after")
    def _has_edges(self) -> Self:
        if self.degree is None and (self.directed or self.weighted):
            raise ValueError("groups cannot be directed or weighted. Give a `degree` for edges.")
        return self
