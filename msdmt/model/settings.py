"""What a network is made of, and how it is trained."""

from pydantic import Field, PositiveFloat, PositiveInt

from msdmt.settings import Settings


class Sources(Settings):
    """The encoder of each source; a source with none is not read."""

    portrait: str | None = None
    """A key of `encoders.PORTRAIT_ENCODERS`."""
    behavior: str | None = None
    """A key of `encoders.DAY_ENCODERS`."""
    relation: str | None = None
    gnn: str = "gcn"
    """A key of `graph.GRAPH_LAYERS`, used if there is a relation."""

    @property
    def graph_only(self) -> bool:
        return not (self.portrait or self.behavior)

    @property
    def has_network(self) -> bool:
        return bool(self.portrait or self.behavior or self.relation)

    def __str__(self) -> str:
        used = [name for name in ("portrait", "behavior") if getattr(self, name)]
        return " + ".join([*used, f"social ({self.relation})"] if self.relation else used)


class NetworkSettings(Settings):
    """Layer sizes. The defaults are the paper's, where it states them."""

    portrait_units: PositiveInt = 64
    """Width of the portrait encoder."""
    embedding: PositiveInt = 16
    """Width of an event's embedding."""
    filters: PositiveInt = 64
    """Filters of the convolution over a day's events."""
    kernel: PositiveInt = 32
    """Events that one filter spans."""
    day_units: PositiveInt = 16
    """Width of the hierarchical LSTM's inner layer, which reads one day."""
    behavior_units: PositiveInt = 32
    """Width of the LSTM over days of events."""
    graph_units: PositiveInt = 64
    """Width of both graph layers."""
    dropout: float = Field(0.5, ge=0, lt=1)
    """Dropout before the heads."""
    skip: bool = True
    """Show the heads a player's own features and degree beside the GCN. Off is as published."""
    vocabulary: int = Field(1024, ge=1, le=65_535)
    """Most event types with an embedding of their own; rarer ones share one."""


class TrainingSettings(Settings):
    """The optimiser and when to stop."""

    epochs: PositiveInt = 40
    """Most passes over the training players."""
    patience: PositiveInt = 3
    """Stop after this many epochs with no better validation loss."""
    batch_size: PositiveInt = 128
    """Players in a mini-batch. Small cohorts use fewer, to take 16 steps an epoch."""
    learning_rate: PositiveFloat = 0.003
    """AdamW's step size."""
    weight_decay: float = Field(0.01, ge=0)
    """AdamW's weight decay."""
    churn_weight: float = Field(0.7, gt=0, lt=1)
    """Churn's share of the joint loss; payment has the rest."""
