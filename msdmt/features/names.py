"""The names of the features that other code relies on.

A feature's name is its key in saved models, so one whose meaning changes needs a new name.
"""

import re

import numpy as np

Columns = dict[str, np.ndarray]

RECENCY = "days since last play"
TENURE = "days since first seen"
ACTIVE_DAYS = "active days in the observation window"
LAST_SPEND = "spend in the last period"
TOTAL_SPEND = "spend to date"
LARGEST_PURCHASE = "largest purchase"
NEWCOMER = "newcomer"
WEEKDAY = "day of the week"
SENIORITY = "share of the logs' days since first seen"
PORTRAIT, PATTERN = "portrait ", " per 100 events"
"""How the name of a portrait feature starts, and how that of an event pattern ends."""
ABOUT_THE_CUTOFF = (WEEKDAY, SENIORITY)
"""Features that help a model, but say nothing to a reader about a player."""
STEADY = (
    RECENCY,
    ACTIVE_DAYS,
    NEWCOMER,
    *(f"{what} on the last active day" for what in ("events", "sessions", "minutes")),
    "spend on the last day with a purchase",
)
"""Features that do not shift by themselves as the logs grow longer."""
_MONEY = (
    "spend per day (",
    "spend per day with",
    "spend on",
    "median spend",
    "most spend",
    "refunds",
    LAST_SPEND,
    TOTAL_SPEND,
    LARGEST_PURCHASE,
)
RECORD = PEAK_PERIOD, PEAK_PAYMENT, REPEATED_DAY, REPEATED_SPEND = (
    "largest period",
    "largest payment or refund",
    "third largest day",
    "repeated payments per period",
)
"""Columns by which outlying payers are recognised. They are not features."""


def family(feature: str) -> str:
    """A feature's name without its look-back."""
    return re.sub(r" \([^()']*\)$", "", feature)


def is_money(feature: str) -> bool:
    """Whether it is one of these features, and an amount of money rather than a ratio."""
    return feature.startswith(_MONEY)


def segments(history: Columns) -> Columns:
    """Masks of the players whom reports show apart."""
    if not history:
        return {}
    paid = history.get(LARGEST_PURCHASE, np.zeros(len(history[NEWCOMER])))
    return {"newcomer": history[NEWCOMER] > 0, "past_payer": paid > 0}
