"""A hurdle model in three parts: churn; if not, paying; if so, the amount.

Every model gives a column per part: two log-odds, and the logarithm of a payer's mean payment.
Where churners pay too, as subscribers do, paying is learned among everyone.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit, logit

PARTS = CHURN, PAY, AMOUNT = range(3)
TITLES = {CHURN: "Churn", PAY: "Paying, if staying", AMOUNT: "Amount, if paying"}
PARTS_OF_TASK = {"churn": (CHURN,), "payment": (PAY, AMOUNT)}


@dataclass(frozen=True)
class HurdlePart:
    rows: np.ndarray
    """Mask of the players who reach this part."""
    outcome: np.ndarray
    is_amount: bool

    def prior(self, rows: np.ndarray) -> float:
        """The best constant output for those of the mask `rows` who reach this part."""
        mean = self.outcome[self.rows & rows].mean()
        return float(np.log(mean) if self.is_amount else logit(np.clip(mean, 1e-4, 1 - 1e-4)))

    def loss(self, output: np.ndarray, outcome: np.ndarray) -> tuple[float, np.ndarray]:
        """A summed loss that the true mean minimises, and its gradient."""
        if self.is_amount:  # a gamma likelihood, under which a whale is no more than one payer
            excess = outcome * np.exp(-output)
            return float((excess + output).sum()), 1 - excess
        return float((np.logaddexp(0, output) - outcome * output).sum()), expit(output) - outcome


def parts_of(
    labels: pl.DataFrame, training: np.ndarray, ordinary: np.ndarray
) -> dict[int, HurdlePart]:
    """The parts of which the rows in the mask `training` hold an example.

    Only the rows in the mask `ordinary` have a say in amounts.
    """
    churned, payment = labels["churned"].to_numpy(), labels["payment"].fill_null(0).to_numpy()
    parts = {}
    if 0 < churned[training].mean() < 1:
        parts[CHURN] = HurdlePart(np.ones_like(churned), 1.0 * churned, is_amount=False)
    if (payment[training] > 0).any():
        churners_pay = (churned & (payment > 0))[training].any()
        parts[PAY] = HurdlePart(~churned | churners_pay, 1.0 * (payment > 0), is_amount=False)
        parts[AMOUNT] = HurdlePart(ordinary & (payment > 0), payment, is_amount=True)
    return parts


def forecasts(
    outputs: np.ndarray, learned: Collection[int], churners_pay: bool
) -> dict[str, np.ndarray]:
    """What can be predicted from the parts that were `learned`. Each is a mean."""
    predicted = {}
    if CHURN in learned:
        predicted["churn_probability"] = expit(outputs[:, CHURN])
    if PAY in learned:
        may_pay = 1 if churners_pay else 1 - predicted.get("churn_probability", 0)
        pays = may_pay * expit(outputs[:, PAY])
        predicted |= {
            "pay_probability": pays,
            "expected_payment": pays * np.exp(outputs[:, AMOUNT]),
        }
    return predicted
