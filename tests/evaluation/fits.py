"""Made-up fits whose skill is known."""

import numpy as np
import polars as pl
from scipy.special import expit

from msdmt.forecast.predictions import Predictions


def predictions(noise, method, part, players=1500):
    rng = np.random.default_rng(part)
    risk = rng.normal(0, 2, players)
    churned = rng.random(players) < expit(risk)
    chance = expit(risk + np.random.default_rng([method, part, 1]).normal(0, noise, players))
    return pl.DataFrame(
        {
            "player": [f"{part}-{i}" for i in range(players)],
            "churned": churned,
            "payment": 10.0 * ~churned,
            "churn_probability": chance,
            "expected_payment": 10 * (1 - chance),
        }
    )


def fits(**noises):
    """Each method's noise, or its noise on validation and on test players."""
    made = {}
    for number, (name, noise) in enumerate(noises.items()):
        validation, test = np.broadcast_to(noise, 2)
        made[name] = [
            Predictions(
                predictions(validation, number, seed), predictions(test, number, 9 + seed), name
            )
            for seed in range(2)
        ]
    return made
