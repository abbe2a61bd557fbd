"""Scoring current players with a trained model."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import norm

from msdmt.data.caveats import warnings_at
from msdmt.data.cutoffs import scoring_cutoff
from msdmt.data.daily import net
from msdmt.data.days import before
from msdmt.data.logs import Logs
from msdmt.features.history import is_money
from msdmt.features.table import Sheet
from msdmt.forecast.ensemble.explain import reasons
from msdmt.forecast.ensemble.hurdle import AMOUNT, CHURN, PAY
from msdmt.forecast.model import Model
from msdmt.forecast.model.card import Card
from msdmt.forecast.model.drift import Drift, drift, unknown_share
from msdmt.forecast.predictions import PREDICTED, Interval

COVERAGE = 0.9
PAYER_PERIODS = 4
"""Whoever paid within this many label windows counts as a payer."""
_MOST_UNKNOWN = 0.5
_REASONS = {"churn_reasons": (CHURN,), "payment_reasons": (PAY, AMOUNT)}


@dataclass(frozen=True)
class Scores:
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


def score(
    model: Model, logs: Logs, cutoff: date | None = None, profiles: str | Path | None = None
) -> Scores:
    """Score the cohort at `cutoff`, by default the end of the logs."""
    card, plus = model.card, model.plus
    cutoff = scoring_cutoff(logs, cutoff)
    card.require_game(logs.game)
    card.require_cutoff(cutoff)
    warnings = card.require_history(logs.first_day, cutoff)
    if missing := [name for name in card.portrait if name not in logs.portrait_features]:
        if missing[0] in logs.findings.leaks:
            cause = f"it uses the portrait column {missing[0]!r}, which knows the future"
            raise card.misfit(cause, "Set `portrait.accept: [leaks]` if it does not")
        raise card.misfit(f"the portrait has no column {missing[0]!r}", "Add it")
    sheet = Sheet.at(logs, cutoff)
    unknown = unknown_share(sheet.snapshot, card.events)
    if unknown > _MOST_UNKNOWN:
        cause = f"{unknown:.0%} of the events have names that it never saw"
        raise card.misfit(cause, "Check `events.event`")

    values = plus.features.table(sheet)
    predicted = plus.features.with_own_records(plus.forecasts(values), sheet)
    for number, name in enumerate(plus.features.names):
        if is_money(name):  # a reason quotes what the player really paid
            values[:, number] = sheet.columns[name]
    nothing = pl.lit(None, pl.Float64)
    table = pl.DataFrame({"player_id": sheet.players}).with_columns(
        **{name: predicted.get(name, nothing) for name in PREDICTED},
        **{
            name: reasons(plus, values, steps)
            if steps[0] in plus.blend.learned
            else nothing.cast(pl.String)
            for name, steps in _REASONS.items()
        },
        **sheet.segments(),
        cutoff=cutoff,
        simulated=card.simulated or logs.game.simulated,
    )
    columns = dict(zip(plus.features.names, values.T, strict=True))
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
    low, high = total * np.exp(norm.interval(COVERAGE, -(sigma**2) / 2, max(sigma, 1e-9)))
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
