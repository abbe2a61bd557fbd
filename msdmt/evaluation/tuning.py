"""What identifies a study, and who wins it. Optuna's own part is in tasks/."""

from collections.abc import Iterable
from hashlib import sha256

from msdmt.forecast.plan import FitPlan
from msdmt.forecast.predictions import Predictions, validation_loss
from msdmt.forecast.training_set import Labelled
from msdmt.model.space import Hyperparameters, Space


def study_identity(
    row: str, plan: FitPlan, cohorts: Iterable[Labelled], space: Space, base: Hyperparameters
) -> list[object]:
    """Values alone, never code or paths, so that a study resumes under a later release."""
    recipe = plan.recipe
    # What later releases add counts only where it is used.
    sources = recipe.sources.model_dump(exclude={"gnn"})
    sources |= recipe.sources.model_dump(include={"gnn"}, exclude_defaults=True)
    fitted = {"sources": sources, "networks": recipe.networks}
    if recipe.history:
        fitted["row"] = row
    data = [_digest(cohort) for cohort in cohorts]
    return ["validation loss", data, plan.split, fitted, space, base.flat()]


def beats_defaults(loss: float, defaults: Predictions) -> bool:
    """Whether the best trial does better on validation players than the given settings."""
    return loss < validation_loss(defaults.curves)


def _digest(cohort: Labelled) -> str:
    snapshot, labels = cohort
    rows = labels.select("player", "churned", "payment").rows()
    content = sha256(repr([snapshot.features, snapshot.event_names, rows]).encode())
    ties = [part for graph in snapshot.graphs.values() for part in graph.nonzero()]
    for array in (snapshot.portrait, snapshot.events, snapshot.day_lengths, *ties):
        content.update(array.tobytes())
    return content.hexdigest()
