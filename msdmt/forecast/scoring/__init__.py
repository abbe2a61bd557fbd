"""Scoring current players with a trained model."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import ndtri

from msdmt.data.caveats import warnings_at
from msdmt.data.cutoffs import scoring_cutoff
from msdmt.data.daily import net
from msdmt.data.days import as_date, before
from msdmt.data.features import snapshot_at
from msdmt.data.logs import Logs
from msdmt.features.names import segments
from msdmt.features.table import with_history
from msdmt.forecast.model import Model
from msdmt.forecast.model.card import Card
from msdmt.forecast.model.drift import Drift, drift, unknown_share
from msdmt.forecast.predictions import PREDICTED, Interval
from msdmt.model.tasks import TASKS
from msdmt.notebook import ShownAsTable

COVERAGE = 0.9
PAYER_PERIODS = 4
"""Whoever paid within this many label windows counts as a payer."""
_MOST_UNKNOWN = 0.5


@dataclass(frozen=True, repr=False)
class Scores(ShownAsTable):
    table: pl.DataFrame
    """player_id, churn_probability, pay_probability, expected_payment, then more; by player_id.

    What the model could not learn is null."""
    cutoff: date
    card: Card
    revenue: Interval | None
    """From these players, in the label window."""
    payers: pl.DataFrame | None
    """player_id, spend, last_active: recent payers, in the cohort or lapsed; by spend."""
    drift: list[Drift]
    unknown_events: float
    """The share of events with names that training never saw."""
    warnings: list[str]

    @property
    def lapsed(self) -> pl.DataFrame | None:
        """The `payers` who have left the cohort."""
        if self.payers is None:
            return None
        return self.payers.join(self.table, "player_id", "anti", maintain_order="left")

    def _shown(self) -> tuple[str, pl.DataFrame, bool]:
        title = " ".join([f"Scores at {self.cutoff}.", *self.warnings])
        return title, self.table, self.table["simulated"].any()


def score(
    model: Model, logs: Logs, cutoff: date | str | None = None, profiles: str | Path | None = None
) -> Scores:
    """Forecast churn and payment for every current player, as `msdmt score` does.

    Args:
        model: From `train` or `Model.load`.
        logs: From `read_logs`. Players and ties that the model never saw are scored too.
        cutoff: Score as of this game day's start. Default: the end of the logs' whole days.
        profiles: The folder that `msdmt profile` wrote, to add each player's play style.

    Returns:
        A row per player as `.table`, their total with its interval as `.revenue`, and
        `.warnings`.

    Raises:
        InputError: If the logs do not fit the model, or its training labels pass the cutoff.

    Example:
        >>> scores = msdmt.score(msdmt.Model.load("trained/model"), logs)
        >>> scores.table.sort("churn_probability", descending=True).head()
    """
    card, method = model.card, model.predictor.method
    cutoff = scoring_cutoff(logs, as_date(cutoff))
    card.require_game(logs.game)
    card.require_cutoff(cutoff)
    warnings = card.require_history(logs.first_day, cutoff)
    if missing := [name for name in card.portrait if name not in logs.portrait_features]:
        if missing[0] in logs.findings.leaks:
            cause = f"it uses the portrait column {missing[0]!r}, which knows the future"
            raise card.misfit(cause, "Set `portrait.accept: [leaks]` if it does not")
        raise card.misfit(f"the portrait has no column {missing[0]!r}", "Add it")
    snapshot = with_history(logs, cutoff, snapshot_at(logs, cutoff))
    unknown = unknown_share(snapshot, card.events)
    if unknown > _MOST_UNKNOWN:
        cause = f"{unknown:.0%} of the events have names that it never saw"
        raise card.misfit(cause, "Check `events.event`")

    predicted, reasons = model.predictor.predict(snapshot), method.explain(snapshot)
    table = pl.DataFrame({"player_id": snapshot.players}).with_columns(
        **{name: predicted.get(name, pl.lit(None, pl.Float64)) for name in PREDICTED},
        **{f"{task}_reasons": reasons.get(task, pl.lit(None, pl.String)) for task in TASKS},
        **segments(snapshot.history),
        cutoff=cutoff,
        simulated=card.simulated or logs.game.simulated,
    )
    columns = method.inputs(snapshot)
    return Scores(
        table=_with_profiles(table, logs, cutoff, Path(profiles)) if profiles else table,
        cutoff=cutoff,
        card=card,
        revenue=_revenue(predicted, card) if "expected_payment" in predicted else None,
        payers=_payers(logs, cutoff),
        drift=[drift(name, trained, columns[name]) for name, trained in card.references.items()],
        unknown_events=unknown,
        warnings=warnings + warnings_at(logs, cutoff),
    )


def _revenue(predicted: dict[str, np.ndarray], card: Card) -> Interval:
    """Players vary on their own, and whole periods run high or low. Their sum is log-normal."""
    expected, chance = predicted["expected_payment"], predicted["pay_probability"].clip(min=1e-12)
    total = float(expected.sum())
    variance = (expected**2 * ((1 + card.amount_variance) / chance - 1)).sum()
    sigma = np.sqrt(np.log1p(variance / total**2) + card.revenue_swing**2)
    low, high = total * np.exp(sigma * ndtri(0.5 + COVERAGE / 2) * np.array([-1, 1]) - sigma**2 / 2)
    return Interval(total, float(low), float(high))


def _payers(logs: Logs, cutoff: date) -> pl.DataFrame | None:
    if logs.payments is None:
        return None
    recent = before(cutoff, PAYER_PERIODS * logs.game.windows.label)
    spent = logs.payments.lazy().filter(recent).group_by("player").agg(spend=net(pl.col("amount")))
    seen = logs.daily.filter(recent).group_by("player").agg(last_active=pl.col("day").max())
    payers = spent.filter(pl.col("spend") > 0).join(seen, "player", "left")
    return payers.sort(-pl.col("spend"), "player").rename({"player": "player_id"}).collect()


def _with_profiles(table: pl.DataFrame, logs: Logs, cutoff: date, folder: Path) -> pl.DataFrame:
    from msdmt.profiles.assignment import recent_profiles  # most scoring has no need of these
    from msdmt.profiles.saved import SavedProfiles

    profiles = recent_profiles(logs, SavedProfiles.load(folder), cutoff)
    return table.join(profiles, "player_id", "left", maintain_order="left")
