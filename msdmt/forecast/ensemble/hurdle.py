"""The paper's three groups as three steps: churn; if not, pay; if so, how much.

Every model gives a column per step: two log-odds, and the logarithm of a payer's mean payment.
Where churners pay too, as subscribers do, the second step is taken by everyone.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit, logit

STEPS = CHURN, PAY, AMOUNT = range(3)


@dataclass(frozen=True)
class Step:
    rows: np.ndarray
    """Mask of the players who reach this step."""
    outcome: np.ndarray
    is_amount: bool

    def prior(self, rows: np.ndarray) -> float:
        """The best constant output for those of the mask `rows` who reach this step."""
        mean = self.outcome[self.rows & rows].mean()
        return float(np.log(mean) if self.is_amount else logit(np.clip(mean, 1e-4, 1 - 1e-4)))

    def loss(self, output: np.ndarray, outcome: np.ndarray) -> tuple[float, np.ndarray]:
        """A summed loss that the true mean minimises, and its gradient."""
        if self.is_amount:  # a gamma likelihood, under which a whale is no more than one payer
            excess = outcome * np.exp(-output)
            return float((excess + output).sum()), 1 - excess
        return float((np.logaddexp(0, output) - outcome * output).sum()), expit(output) - outcome


def steps_of(labels: pl.DataFrame, training: np.ndarray, ordinary: np.ndarray) -> dict[int, Step]:
    """The steps of which the rows in the mask `training` hold an example.

    Only the rows in the mask `ordinary` have a say in amounts.
    """
    churned, payment = labels["churned"].to_numpy(), labels["payment"].fill_null(0).to_numpy()
    steps = {}
    if 0 < churned[training].mean() < 1:
        steps[CHURN] = Step(np.ones_like(churned), 1.0 * churned, is_amount=False)
    if (payment[training] > 0).any():
        churners_pay = (churned & (payment > 0))[training].any()
        steps[PAY] = Step(~churned | churners_pay, 1.0 * (payment > 0), is_amount=False)
        steps[AMOUNT] = Step(ordinary & (payment > 0), payment, is_amount=True)
    return steps


def forecasts(
    outputs: np.ndarray, learned: Collection[int], churners_pay: bool
) -> dict[str, np.ndarray]:
    """What can be predicted from the steps that were `learned`. Each is a mean."""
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
